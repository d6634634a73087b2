"""The panels that dock beside the picture."""
