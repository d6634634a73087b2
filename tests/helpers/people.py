"""Scenes with several people, who sway as the living do."""

import math
from collections import defaultdict

import numpy as np

from helpers.scenes import place, wall

A, B = "astronaut", "grace_hopper"


def swaying(x, width, time_s, y=220):
    return {"at": (x + 0.08 * width * math.sin(2.5 * time_s + x), y), "width": width}


def still(x, width, y=220):
    return {"at": (x, y), "width": width}


def shown(see, cast, room=None):
    """The id on each person of a cast, which is drawn back to front."""
    frame = wall() if room is None else room.copy()
    truths = {name: place(frame, name, **where) for name, where in cast.items()}
    ids = {}
    for face in see(frame):
        gaps = {name: np.abs(face.landmarks - truth).mean() for name, truth in truths.items()}
        nearest, *rest = sorted(gaps, key=gaps.get)
        if not rest or gaps[rest[0]] > 2 * gaps[nearest] + 5:
            ids[nearest] = face.id
    return ids


def play(see, seconds, room=None, **cast):
    """`shown` for each frame. A cast's values are `still(...)`, or an x and a width to sway at."""
    return [
        shown(
            see,
            {n: at if isinstance(at, dict) else swaying(*at, see.time_s) for n, at in cast.items()},
            room,
        )
        for _ in range(round(seconds / see.step_s))
    ]


def owners(frames):
    """For each id, everyone it was seen on."""
    seen = defaultdict(set)
    for ids in frames:
        for name, face_id in ids.items():
            seen[face_id].add(name)
    return seen
