"""What the tracker reports, and the one table of columns that every output reads."""
