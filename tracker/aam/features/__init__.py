"""What the fitters read from a picture: windows, each mode's channels, normalization and HOG."""
