"""One face from frame to frame: effort, loss and steadying."""
