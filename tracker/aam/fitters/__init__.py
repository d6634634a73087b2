"""The three AAM fitters, and the part networks that read a fitted face."""
