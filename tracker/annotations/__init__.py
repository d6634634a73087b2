"""Annotated faces from .pts, .asf, imglab XML and .ljson files."""

from tracker.annotations.dataset import AnnotatedFace, Dataset

__all__ = ["AnnotatedFace", "Dataset"]
