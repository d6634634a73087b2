"""Runs one tracker on one core. The rivals' environments hold nothing of ours, so it stands alone.

    python worker.py aamtrack|mediapipe|light|landmarker|dlib [MODEL | TASK | PREDICTOR]

A request on stdin is a line of JSON, then the raw BGR frames that it describes. The reply on
stdout is a line of JSON: the points of every face in each frame, and the CPU seconds they took.
"""

import atexit
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

FACES_IN_A_PHOTOGRAPH = 4
NO_IRISES = np.full((2, 2), np.nan)
IRIS_VERTICES, EYE_CORNERS = [468, 473], np.array([(33, 133), (362, 263)])


class Adapter(NamedTuple):
    process: Callable[[np.ndarray, float], Any]
    """The only part that is timed."""
    points: Callable[[Any, np.ndarray], Iterable]
    """From its result and the frame to each face's 0-based x, y: its points, then two irises."""
    wants_rgb: bool


def aamtrack(photographs: bool, model_file: str) -> Adapter:
    from tracker import Tracker

    tracker = Tracker(model=model_file, max_faces=FACES_IN_A_PHOTOGRAPH if photographs else 1)
    tracker.warm_up()

    def process(frame: np.ndarray, time_s: float) -> list:
        if photographs:
            tracker.reset()
        faces = tracker.process(frame, time_s)
        return [(face, [getattr(face, name) for name in tracker.scheme.measures]) for face in faces]

    def points(faces: list, _: np.ndarray) -> Iterable:
        for face, _measures in faces:
            yield np.vstack([face.landmarks, NO_IRISES if face.irises is None else face.irises])

    return Adapter(process, points, False)


def _of_mesh(mesh: Iterable, frame: np.ndarray) -> np.ndarray:
    points = np.array([(p.x, p.y) for p in mesh]) * frame.shape[1::-1] - 0.5
    if len(points) > IRIS_VERTICES[0]:
        return np.vstack([points, points[IRIS_VERTICES]])
    # The map to the 68 points reads the irises' vertices, so the eyes' middles stand in.
    return np.vstack([points, np.repeat(points[EYE_CORNERS].mean(1), 5, 0), NO_IRISES])


def mediapipe(photographs: bool, refined: bool = True) -> Adapter:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    faces = FACES_IN_A_PHOTOGRAPH if photographs else 1
    mesh = FaceMesh(static_image_mode=photographs, max_num_faces=faces, refine_landmarks=refined)
    mesh.process(np.zeros((64, 64, 3), np.uint8))  # Waits for its models to load.

    def points(result: Any, frame: np.ndarray) -> Iterable:
        return (_of_mesh(face.landmark, frame) for face in result.multi_face_landmarks or ())

    return Adapter(lambda frame, _: mesh.process(frame), points, True)


def light(photographs: bool) -> Adapter:
    return mediapipe(photographs, refined=False)


def landmarker(photographs: bool, task_file: str) -> Adapter:
    from mediapipe import Image, ImageFormat
    from mediapipe.tasks.python import BaseOptions, vision

    options = vision.FaceLandmarkerOptions(
        base_options=BaseOptions(model_asset_path=task_file),
        running_mode=vision.RunningMode.IMAGE if photographs else vision.RunningMode.VIDEO,
        num_faces=FACES_IN_A_PHOTOGRAPH if photographs else 1,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    graph = vision.FaceLandmarker.create_from_options(options)
    atexit.register(graph.close)

    def process(frame: np.ndarray, time_s: float) -> Any:
        image = Image(ImageFormat.SRGB, frame)
        if photographs:
            return graph.detect(image)
        return graph.detect_for_video(image, round(1000 * time_s))

    def points(result: Any, frame: np.ndarray) -> Iterable:
        return (_of_mesh(mesh, frame) for mesh in result.face_landmarks)

    return Adapter(process, points, True)


def dlib(photographs: bool, predictor_file: str) -> Adapter:
    from dlib import get_frontal_face_detector, shape_predictor

    detect, predict = get_frontal_face_detector(), shape_predictor(predictor_file)

    def process(frame: np.ndarray, _: float) -> list:
        # Its detector sees faces from 80 px, and its examples enlarge small pictures once.
        boxes = list(detect(frame, int(photographs or len(frame) < 360)))
        return [predict(frame, box) for box in boxes[: FACES_IN_A_PHOTOGRAPH if photographs else 1]]

    def points(shapes: list, _: np.ndarray) -> Iterable:
        return (np.vstack([[(p.x, p.y) for p in s.parts()], NO_IRISES]) for s in shapes)

    return Adapter(process, points, True)


def main(name: str, *arguments: str) -> None:
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Libraries that print must not break into the replies.
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    every: list[Callable[..., Adapter]] = [aamtrack, mediapipe, light, landmarker, dlib]
    makers = {maker.__name__: maker for maker in every}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["restart"]:
            adapter = makers[name](request["photographs"], *arguments)
        frames = [np.empty(shape, np.uint8) for shape in request["shapes"]]
        for frame in frames:
            sys.stdin.buffer.readinto(frame)  # type: ignore[union-attr]
            if adapter.wants_rgb:
                frame[..., 0], frame[..., 2] = frame[..., 2].copy(), frame[..., 0].copy()
                frame.flags.writeable = False  # Lets MediaPipe skip a copy.
        start_s = time.process_time()
        results = list(map(adapter.process, frames, request["times_s"]))
        cpu_s = time.process_time() - start_s
        faces = [[p.tolist() for p in found] for found in map(adapter.points, results, frames)]
        print(json.dumps({"faces": faces, "cpu_s": cpu_s}), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
