"""The lab: experiments with the model in use, on one frame."""
