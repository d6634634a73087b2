"""Exploring a session, or paused live plots: the wide plots, the range, and the Session panel."""
