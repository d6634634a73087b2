"""Inputs and stand-ins that several test packages share."""
