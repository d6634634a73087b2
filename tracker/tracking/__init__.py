"""Frames to faces: searching, following, identity, steadying, pose and expression."""
