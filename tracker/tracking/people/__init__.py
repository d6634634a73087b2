"""Who is who, and what belongs to each person."""
