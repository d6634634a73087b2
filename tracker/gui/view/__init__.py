"""The centre of the window: the picture, what is drawn over it, and the replay bar."""
