"""Intel's gaze-estimation-adas-0002, which labels where the training faces look."""

from pathlib import Path

import cv2
import numpy as np

from recipe.faces import pitch_and_yaw
from recipe.points import EYES
from recipe.scenes import matrix_of
from tracker.aam.model.shape import Similarity

_MODEL = "intel/gaze-estimation-adas-0002/FP16/gaze-estimation-adas-0002.xml"
_CROP_PX, _CROP_PER_EYE = 60, 1.8
_INPUTS = "left_eye_image", "right_eye_image", "head_pose_angles"
"""Its left eye is the one on the picture's left."""


class GazeTeacher:
    def __init__(self, folder: Path) -> None:
        import openvino

        model = openvino.Core().read_model(folder / _MODEL)
        model.reshape({each: [2, *list(each.shape)[1:]] for each in model.inputs})
        self._network = openvino.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": 1})

    def read(self, image: np.ndarray, points: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """(2, 2): the gaze's x and y in the image, read from it and from its mirror image."""
        corners = np.array([points[eye[[0, 3]]] @ (1, 1j) for eye in EYES])
        roll = np.exp(1j * np.arctan2(-rotation[0, 1], rotation[1, 1]))
        crops = []
        for outer, inner in corners:
            step = roll * _CROP_PER_EYE * abs(outer - inner) / _CROP_PX
            origin = (outer + inner) / 2 - step * (_CROP_PX - 1) / 2 * (1 + 1j)
            flags, matrix = (
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                matrix_of(Similarity(step, origin)),
            )
            crop = cv2.warpAffine(image, matrix, (_CROP_PX,) * 2, None, flags, cv2.BORDER_REPLICATE)
            crops.append(crop.transpose(2, 0, 1))
        pitch, yaw = pitch_and_yaw(rotation)
        inputs = (
            [crops[0], crops[1][..., ::-1]],
            [crops[1], crops[0][..., ::-1]],
            [(-yaw, pitch, 0), (yaw, pitch, 0)],
        )
        given = {
            name: np.array(each, np.float32) for name, each in zip(_INPUTS, inputs, strict=True)
        }
        vectors = self._network(given)[0]
        x, y, _ = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).T
        return ((x * (1, -1) - 1j * y) * roll)[:, None].view(float)
