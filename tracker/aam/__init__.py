"""The mathematics: shape, warp, modes, appearance, the two fitters and the model file."""
