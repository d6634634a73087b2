"""Model-labelled faces, and the annotation files that other tools would write for them."""

import json
from functools import cache

import av
import cv2
import numpy as np

from helpers.media import CARPHONE
from tracker import Tracker, learn
from tracker.aam.features.modes import MODES
from tracker.training.classic import learn_model, learn_shape


@cache
def labelled_clip():
    """(frame, points) for each frame of one talking person, labelled by the shipped model."""
    with av.open(str(CARPHONE)) as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]
    tracker = Tracker()
    return [
        (frame, np.array(tracker.process(frame, i / 30)[0].landmarks, np.float64))
        for i, frame in enumerate(frames)
    ]


@cache
def personal_models():
    """Learned from the first half of that clip."""
    return learn(CARPHONE, between_s=(0, 1.99))


@cache
def classic_model(mode):
    """Of every tenth frame of that clip."""
    examples = labelled_clip()[::10]
    return learn_model(MODES[mode], learn_shape(np.array([p for _, p in examples])), examples)


def write_image(path, image):
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())


def write_folder(folder, examples):
    folder.mkdir(exist_ok=True)
    for i, (image, points) in enumerate(examples):
        write_image(folder / f"frame_{i:03}.png", image)
        (folder / f"frame_{i:03}.pts").write_text(pts_text(points))
    return folder


def pts_text(points):
    rows = "".join(f"{x + 1:.3f} {y + 1:.3f}\n" for x, y in points)
    return f"version: 1\nn_points: {len(points)}\n{{\n{rows}}}\n"


def asf_text(points, size, image_name):
    """One closed path."""
    n = len(points)
    rows = "".join(
        f"0 \t0 \t{x:.8f} \t{y:.8f} \t{i} \t{(i - 1) % n} \t{(i + 1) % n}\n"
        for i, (x, y) in enumerate(points / size)
    )
    return f"# AAM Shape File\n\n{n}\n\n# model points\n{rows}\n# host image\n{image_name}\n"


def imglab_text(faces, image_name, attributes=""):
    boxes = "".join(
        "<box top='0' left='0' width='9' height='9'>\n"
        + "".join(f"<part name='{i:02}' x='{x:g}' y='{y:g}'/>\n" for i, (x, y) in enumerate(points))
        + "</box>\n"
        for points in faces
    )
    return (
        "<?xml version='1.0' encoding='ISO-8859-1'?>\n<dataset>\n<images>\n"
        f"<image file='{image_name}' {attributes}>\n{boxes}</image>\n</images>\n</dataset>\n"
    )


def ljson_text(points, version=3, links=()):
    rows = [[y, x] for x, y in np.asarray(points).tolist()]
    body = {"landmarks": {"points": rows, "connectivity": list(links)}, "labels": []}
    if version == 1:
        landmarks = [{"point": row} for row in rows]
        body = {"groups": [{"label": "all", "landmarks": landmarks, "connectivity": list(links)}]}
    elif version == 3:
        body = {"groups": {"LJSON": body}}
    return json.dumps(body | {"version": version}, indent=1)
