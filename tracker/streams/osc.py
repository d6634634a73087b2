"""Open Sound Control: one message for the frame, then one bundle for each face."""

from collections.abc import Iterable, Sequence

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from tracker.results.face import Face


def encode(faces: Sequence[Face], frame: int, timestamp_s: float) -> list[bytes]:
    datagrams = [_message("/aamtrack/frame", (frame, float(timestamp_s), len(faces))).dgram]
    for slot, face in enumerate(faces):
        bundle = OscBundleBuilder(IMMEDIATELY)
        for name, values in _measures(face).items():
            bundle.add_content(_message(f"/aamtrack/face/{slot}/{name}", values))
        datagrams.append(bundle.build().dgram)
    return datagrams


def _measures(face: Face) -> dict[str, Iterable[int | float]]:
    measures: dict[str, Iterable[int | float]] = {
        "id": [int(face.id)],
        "confidence": [float(face.confidence)],
    }
    if face.pose is not None:
        measures["pose"] = map(float, face.pose)
    if face.expression is not None:
        measures |= {name: [float(value)] for name, value in face.expression._asdict().items()}
    return measures | {"landmarks": face.landmarks.astype(float).ravel().tolist()}


def _message(address: str, values: Iterable[int | float]) -> OscMessage:
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value, "i" if isinstance(value, int) else "f")
    return builder.build()
