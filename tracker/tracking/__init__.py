"""Multi-face tracking by detection: search, frame-to-frame fitting and re-identification."""
