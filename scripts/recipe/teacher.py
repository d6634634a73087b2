"""The teacher model, MediaPipe's Face Landmarker, which labels the training photographs.

Its three networks run bare, so that each face can be read again from a better crop and mirrored.
"""

import zipfile
from pathlib import Path

import cv2
import numpy as np

MESH_POINTS = 478
_DETECTOR_PX, _CROP_PX = 128, 256
_CROP_PER_MESH = 1.5
PADDING_PX = 56
_OUTER_EYE_CORNERS = 33, 263
# The vertices that its blendshape network reads.
_READ_FOR_BLENDSHAPES = np.r_[
    0, 1, 4:9, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52:56, 58, 61, 63, 65:68, 70, 78, 80:83, 84,
    87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144:147, 148:151, 152:156, 157:164,
    168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263, 267, 269, 270, 276,
    282:286, 288, 291, 293, 295:298, 300, 308, 310:313, 314, 317, 318, 321, 323, 324, 332, 334, 336,
    338, 356, 361, 362, 365, 373:376, 377:383, 384:391, 397, 398, 400, 402, 405, 409, 415, 454, 466,
    468:478,
]  # fmt: skip


def with_margin(image: np.ndarray) -> np.ndarray:
    """FairFace's crops are tighter than a detector expects."""
    return np.pad(image, [(PADDING_PX, PADDING_PX)] * 2 + [(0, 0)], "edge")


class _Network:
    def __init__(self, task: Path, name: str) -> None:
        from ai_edge_litert.interpreter import Interpreter

        with zipfile.ZipFile(task) as archive:
            self._net = Interpreter(model_content=archive.read(f"{name}.tflite"), num_threads=1)
        self._net.allocate_tensors()
        self._input = self._net.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._net.get_output_details()]

    def __call__(self, values: np.ndarray) -> list[np.ndarray]:
        self._net.set_tensor(self._input, values[None].astype(np.float32))
        self._net.invoke()
        return [self._net.get_tensor(output).squeeze() for output in self._outputs]


def _anchors(cells: int, each: int) -> np.ndarray:
    rows, columns = (np.indices((cells, cells)) + 0.5) * _DETECTOR_PX / cells
    return np.repeat((columns + 1j * rows).ravel(), each)


class Teacher:
    def __init__(self, task: Path) -> None:
        self._detector = _Network(task, "face_detector")
        self._landmarks = _Network(task, "face_landmarks_detector")
        self._blendshapes = _Network(task, "face_blendshapes")
        self._anchors = np.r_[_anchors(16, 2), _anchors(8, 6)]

    def read(self, image: np.ndarray) -> tuple[np.ndarray, float]:
        """(2, 478, 3) meshes of the central face and of its mirror image, and the lower logit.

        Both are in the image's pixels, so the second has its left and right vertices swapped.
        """
        rgb = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        mesh, _ = self._mesh(rgb, *self._detect(rgb), mirrored=False)
        flat = mesh[:, 0] + 1j * mesh[:, 1]
        right, left = flat[list(_OUTER_EYE_CORNERS)]
        level = np.exp(1j * np.angle(left - right))
        upright = (flat / level)[:, None].view(float)
        centre = complex(*(upright.min(0) + upright.max(0)) / 2) * level
        side = level * _CROP_PER_MESH * np.ptp(upright, axis=0).max()
        meshes, logits = zip(
            *(self._mesh(rgb, centre, side, m) for m in (False, True)), strict=True
        )
        return np.array(meshes), min(logits)

    def blendshapes(self, mesh: np.ndarray) -> np.ndarray:
        """(51,) in ARKit's alphabetical order, which ends before `tongueOut`."""
        return self._blendshapes(mesh[_READ_FOR_BLENDSHAPES, :2])[0][1:]

    def _detect(self, rgb: np.ndarray) -> tuple[complex, complex]:
        padded = with_margin(rgb)
        small = cv2.resize(padded, (_DETECTOR_PX,) * 2, interpolation=cv2.INTER_AREA)
        boxes, logits = self._detector(small / 127.5 - 1)
        places = boxes.astype(float).view(complex)
        off_centre = np.abs(self._anchors + places[:, 0] - _DETECTOR_PX / 2 * (1 + 1j))
        best = np.argmax(logits - 0.1 * off_centre)
        centre, size, right_eye, left_eye = places[best, :4]
        scale = len(padded) / _DETECTOR_PX
        side = np.exp(1j * np.angle(left_eye - right_eye)) * _CROP_PER_MESH * size.real * scale
        return (self._anchors[best] + centre) * scale - PADDING_PX * (1 + 1j), side

    def _mesh(
        self, rgb: np.ndarray, centre: complex, side: complex, mirrored: bool
    ) -> tuple[np.ndarray, float]:
        across, down = side / _CROP_PX * (-1 if mirrored else 1), 1j * side / _CROP_PX
        origin = centre - (across + down) * (_CROP_PX - 1) / 2
        matrix = np.array([[across, down, origin]]).T.view(float).T
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(rgb, matrix, (_CROP_PX,) * 2, None, flags, cv2.BORDER_REPLICATE)
        values, logit, _ = self._landmarks(crop * np.float32(1 / 255))
        x, y, depth = values.reshape(MESH_POINTS, 3).T.astype(float)
        flat = origin + across * (x - 0.5) + down * (y - 0.5)
        return np.c_[flat.real, flat.imag, depth * abs(down)], float(logit.item())
