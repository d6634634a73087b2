"""Runs one tracker on one core. The rivals' environments hold nothing of ours, so it stands alone.

    python worker.py aamtrack|mediapipe|dlib [MODEL | PREDICTOR]

A request on stdin is a line of JSON, then the raw BGR frames that it describes. The reply on
stdout is a line of JSON: the points of every face in each frame, and the CPU seconds they took.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

FACES_IN_A_PHOTOGRAPH = 4


class Adapter(NamedTuple):
    process: Callable[[np.ndarray, float], Any]
    """The only part that is timed."""
    points: Callable[[Any, np.ndarray], Iterable]
    """From its result and the frame to 0-based x, y for each face."""
    wants_rgb: bool


def aamtrack(photographs: bool, model_file: str) -> Adapter:
    from tracker import Tracker

    tracker = Tracker(model=model_file, max_faces=FACES_IN_A_PHOTOGRAPH if photographs else 1)
    tracker.warm_up()

    def process(frame: np.ndarray, time_s: float) -> list:
        if photographs:
            tracker.reset()
        return tracker.process(frame, time_s)

    return Adapter(process, lambda faces, _: (face.landmarks for face in faces), False)


def mediapipe(photographs: bool) -> Adapter:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    faces = FACES_IN_A_PHOTOGRAPH if photographs else 1
    mesh = FaceMesh(static_image_mode=photographs, max_num_faces=faces, refine_landmarks=True)
    mesh.process(np.zeros((64, 64, 3), np.uint8))  # Waits for its models to load.

    def points(result: Any, frame: np.ndarray) -> Iterable:
        for face in result.multi_face_landmarks or ():
            yield np.array([(p.x, p.y) for p in face.landmark]) * frame.shape[1::-1] - 0.5

    return Adapter(lambda frame, _: mesh.process(frame), points, True)


def dlib(photographs: bool, predictor_file: str) -> Adapter:
    from dlib import get_frontal_face_detector, shape_predictor

    detect, predict = get_frontal_face_detector(), shape_predictor(predictor_file)

    def process(frame: np.ndarray, _: float) -> list:
        # Its detector sees faces from 80 px, and its examples enlarge small pictures once.
        boxes = list(detect(frame, int(photographs or len(frame) < 360)))
        return [predict(frame, box) for box in boxes[: FACES_IN_A_PHOTOGRAPH if photographs else 1]]

    def points(shapes: list, _: np.ndarray) -> Iterable:
        return (np.array([(p.x, p.y) for p in shape.parts()]) for shape in shapes)

    return Adapter(process, points, True)


def main(name: str, *arguments: str) -> None:
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    # Libraries that print must not break into the replies.
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    makers: dict[str, Callable[..., Adapter]] = {f.__name__: f for f in (aamtrack, mediapipe, dlib)}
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
