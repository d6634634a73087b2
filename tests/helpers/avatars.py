"""Made-up faces that have blendshapes, and readers of the avatar protocols."""

import struct
from types import SimpleNamespace

import numpy as np
from pythonosc.osc_packet import OscPacket
from scipy.spatial.transform import Rotation

from helpers.results import face, result
from tracker.measures.head import HEAD
from tracker.results.columns import SPANS
from tracker.results.face import HeadPose
from tracker.results.views import ARKIT_NAMES

AHEAD = HeadPose(0.0, 0.0, 600.0, 0.0, 0.0, 0.0)
RIGHT, UP, FORWARD = np.eye(3)
"""An avatar's own, in Unity's axes."""


def acting(pose=AHEAD, **weights):
    made = face(pose=pose)
    made.values[SPANS["facing"]] = pose[3:]
    made.values[SPANS["gaze"]] = 0
    made.values[SPANS["blendshapes"]] = [weights.get(name, 0) for name in ARKIT_NAMES]
    solid = Rotation.from_euler("XYZ", pose[3:]).apply(HEAD) + pose[:3]
    made.values[SPANS["landmarks_3d"]] = solid.T.ravel()
    return made


def at(time_s, *faces):
    return result(0, list(faces), timestamp_s=time_s)


def read_vmc(datagrams):
    messages = [each.message for datagram in datagrams for each in OscPacket(datagram).messages]
    placed = [m.params for m in messages if m.address.endswith("/Pos")]
    return SimpleNamespace(
        addresses=[m.address for m in messages],
        state=next(m.params for m in messages if m.address == "/VMC/Ext/OK"),
        shapes=dict(m.params for m in messages if m.address == "/VMC/Ext/Blend/Val"),
        places={name: numbers[:3] for name, *numbers in placed},
        turns={name: Rotation.from_quat(numbers[3:]) for name, *numbers in placed},
    )


def read_openseeface(datagram):
    fields = struct.unpack("<di4fBf4f3f3f68f136f210f14f", datagram)
    names = "time", "id", "width", "height", "right_open", "left_open", "fitted", "error"
    return SimpleNamespace(
        **dict(zip(names, fields, strict=False)),
        quaternion=fields[8:12],
        euler=fields[12:15],
        translation=fields[15:18],
        confidence=fields[18:86],
        points=np.reshape(fields[86:222], (68, 2)),
        solid=np.reshape(fields[222:432], (70, 3)),
        features=fields[432:],
    )
