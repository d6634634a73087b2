"""Sizes past which input is refused."""

MAX_FRAME_SIDE = 8192
MAX_FACES = 16
MAX_LANDMARKS = 1000
MAX_MODEL_BYTES = 256 * 2**20
