"""Cameras, files and the demo, as frames with true timestamps."""
