"""Made-up results with known values, for the code that stores and sends them."""

import numpy as np

from tracker.aam.model import ibug
from tracker.results.columns import SPANS, unmeasured
from tracker.results.face import Expression, Face, HeadPose
from tracker.results.result import Result, Setup
from tracker.results.scheme import Scheme
from tracker.sessions.recorder import Recorder
from tracker.sources.source import Frame

POSE = HeadPose(12.0, -34.0, 560.0, 0.1, -0.2, 0.3)
EXPRESSION = Expression(1.0, 0.5, 0.25, 0.125, -0.5, True)


def scheme(n_points=68):
    parts = ibug.PARTS if n_points == 68 else {}
    return Scheme(n_points, (np.arange(n_points),), np.array([[0, 1, 2]]), parts)


def face(seed=0, n_points=68, id=0, pose=POSE):
    rng = np.random.default_rng(seed)
    points, values = rng.uniform(5, 45, (n_points, 2)), unmeasured()
    if n_points == 68:
        values[SPANS["pose"]], values[SPANS["expression"]] = pose, EXPRESSION
    return Face(id, points, points + 1, 0.9, rng.random(n_points), values)


def shade(index):
    return 20 + index * 7 % 210


def result(index, faces=None, n_points=68, size=(64, 48), **frame_fields):
    """The picture's grey level tells which frame it is."""
    image = np.full((size[1], size[0], 3), shade(index), np.uint8)
    frame = Frame(image, index, **{"timestamp_s": 5 + index / 30} | frame_fields)
    faces = [face(index, n_points)] if faces is None else faces
    return Result(frame, faces, 0.5, "i1i2i3", scheme(n_points))


def begun(sink, n_points=68, is_camera=False):
    sink.begin(Setup("test", {"mode": "i1i2i3"}, scheme(n_points), is_camera))
    return sink


def store(sink, items, n_points=68, whole=True):
    """`items` are results and events. Gives the sink's path once its files are closed."""
    begun(sink, n_points)
    for item in items:
        (sink.write if isinstance(item, Result) else sink.note)(item)
    sink.end(whole)
    sink.finished.result()
    return sink.path


def record(folder, items, video=True, **options):
    return store(Recorder(folder, video=video), items, **options)
