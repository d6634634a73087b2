"""Face detection: proposals, their verification, and the detection schedule."""
