"""What is read from a fitted face. Each entry of `results.columns.MEASURES` has its file here."""
