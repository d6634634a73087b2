"""Annotated images to a model."""
