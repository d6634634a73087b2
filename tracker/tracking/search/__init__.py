"""Finding new faces: proposals, and when to spend on them."""
