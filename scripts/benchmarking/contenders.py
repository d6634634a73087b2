"""The trackers under test, each in a process of its own, all given the same pixels."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from tracker.aam.model_file import load_model, shipped_model
from tracker.errors import AamtrackError

MEDIAPIPE_MAP = Path(__file__).with_name("mediapipe_map.npy")
"""(68, 478). Each iBUG point as a weighted mean of MediaPipe's; see fit_mediapipe_map.py."""

_WORKER = str(Path(__file__).with_name("worker.py"))
_TURN_BYTES = 128 << 20

TimedFrame = tuple[np.ndarray, float]


@dataclass
class Run:
    faces: list[list[np.ndarray]] = field(default_factory=list)
    """For each frame, the points of the faces found."""
    irises: list[list[np.ndarray]] = field(default_factory=list)
    """The same for their irises, the right one first. NaN from a tracker that has none."""
    cpu_s: float = 0.0


class Contender(contextlib.AbstractContextManager):
    def __init__(self, name: str, command: list[str], to_68: np.ndarray | None = None) -> None:
        self.name, self._command, self._to_68 = name, command, to_68

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")
        self._process = subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._log.close()

    def extend(self, run: Run, frames: Sequence[TimedFrame], photographs: bool) -> None:
        """Track further frames. An empty run starts with a new tracker."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        request = {
            "restart": not run.faces,
            "photographs": photographs,
            "shapes": [image.shape for image, _ in frames],
            "times_s": [time_s for _, time_s in frames],
        }
        with contextlib.suppress(OSError):  # If it has died, its log says why.
            requests.write(json.dumps(request).encode() + b"\n")
            requests.writelines(image.tobytes() for image, _ in frames)
            requests.flush()
        if not (line := replies.readline()):
            status = self._process.wait()
            self._log.seek(0)
            *_, cause = f"exit status {status}", *self._log.read().strip().splitlines()
            raise AamtrackError(f"{self.name} stopped: {cause.strip()}")
        reply = json.loads(line)
        run.cpu_s += reply["cpu_s"]
        for found in reply["faces"]:
            faces = [np.array(points[:-2], float) for points in found]
            run.irises.append([np.array(points[-2:], float) for points in found])
            run.faces.append(faces if self._to_68 is None else [self._to_68 @ f for f in faces])


def aamtrack(mode_or_model: str) -> Contender:
    model = (load_model if mode_or_model.lower().endswith(".npz") else shipped_model)(mode_or_model)
    if not model.is_ibug68:
        raise AamtrackError(f"{mode_or_model} does not have the 68 iBUG points")
    return Contender(mode_or_model, [sys.executable, _WORKER, "aamtrack", str(model.path)])


def mediapipe(to_68: np.ndarray | None) -> Contender:
    return Contender("MediaPipe", [*_python_with("mediapipe==0.10.21"), "mediapipe"], to_68)


def light_mediapipe(to_68: np.ndarray) -> Contender:
    """Face Mesh without its refined eyes and lips: the fastest rival."""
    return Contender("MediaPipe, light", [*_python_with("mediapipe==0.10.21"), "light"], to_68)


def landmarker(task: Path, to_68: np.ndarray) -> Contender:
    if not task.is_file():
        raise AamtrackError(f"{task} is missing: give MediaPipe's face_landmarker.task with --task")
    command = [*_python_with("mediapipe==1.5.0"), "landmarker", str(task)]
    return Contender("Face Landmarker", command, to_68)


def dlib(predictor: Path) -> Contender:
    if not predictor.is_file():
        raise AamtrackError(
            f"{predictor} is missing: install libdlib-data, or give dlib's"
            " shape_predictor_68_face_landmarks.dat with --dlib-predictor"
        )
    return Contender("dlib", [*_python_with("dlib-bin==20.0.1", "numpy"), "dlib", str(predictor)])


def _python_with(*packages: str) -> list[str]:
    if not (uv := shutil.which("uv")):
        raise AamtrackError("uv must be on the PATH: it gives each rival its own environment")
    wanted = [f"--with={package}" for package in packages]
    return [uv, "run", "--no-project", "--isolated", "--python=3.11", *wanted, "python", _WORKER]


def race(
    contenders: Sequence[Contender], frames: Iterable[TimedFrame], *, photographs: bool = False
) -> dict[str, Run]:
    """Interleaves the trackers, so that a change in the machine's load affects all alike."""
    runs = {contender.name: Run() for contender in contenders}
    for turn in _turns(frames):
        for contender in contenders:
            contender.extend(runs[contender.name], turn, photographs)
    return runs


def _turns(frames: Iterable[TimedFrame]) -> Iterator[list[TimedFrame]]:
    turn, size = [], 0
    for frame in frames:
        turn.append(frame)
        if (size := size + frame[0].nbytes) >= _TURN_BYTES:
            yield turn
            turn, size = [], 0
    if turn:
        yield turn
