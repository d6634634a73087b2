"""The recipe of the shipped models. `scripts/build_models.py` runs its steps."""
