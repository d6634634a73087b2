"""The papers' measures of a fit, over annotated faces."""
