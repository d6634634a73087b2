"""Training a user's own AAM from annotated images."""
