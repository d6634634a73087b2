"""Results to episodes of behaviour, and to the figures that count them. See docs/study.md."""
