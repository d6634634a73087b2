"""Made-up results with known values, for the code that stores and sends them."""

import numpy as np

from tracker.results.face import Expression, Face, HeadPose
from tracker.results.result import Result, Scheme
from tracker.sessions.header import Header
from tracker.sessions.recorder import Recorder
from tracker.sources.source import Frame

POSE = HeadPose(12.0, -34.0, 560.0, 0.1, -0.2, 0.3)
EXPRESSION = Expression(1.0, 0.5, 0.25, 0.125, -0.5, True)


def scheme(n_points=68):
    return Scheme(n_points, (np.arange(n_points),), np.array([[0, 1, 2]]))


def face(seed=0, n_points=68, id=0, pose=POSE):
    rng = np.random.default_rng(seed)
    points = rng.uniform(5, 45, (n_points, 2))
    measures = (pose, EXPRESSION) if n_points == 68 else (None, None)
    return Face(id, points, points + 1, 0.9, rng.random(n_points), *measures)


def shade(index):
    return 20 + index * 7 % 210


def result(index, faces=None, n_points=68, size=(64, 48), **frame_fields):
    """The picture's grey level tells which frame it is."""
    image = np.full((size[1], size[0], 3), shade(index), np.uint8)
    frame = Frame(image, index, **{"timestamp_s": 5 + index / 30} | frame_fields)
    faces = [face(index, n_points)] if faces is None else faces
    return Result(frame, faces, 0.5, "i1i2i3", scheme(n_points))


def recorder(folder, n_points=68, video=True):
    return Recorder(folder, Header("test", {"mode": "i1i2i3"}, scheme(n_points), video))


def record(folder, items, **options):
    """`items` are results and events."""
    session = recorder(folder, **options)
    for item in items:
        (session.write if isinstance(item, Result) else session.note)(item)
    session.close()
    return folder
