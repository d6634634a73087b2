"""A trained model, and its file: plain arrays in an .npz with a format version."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.features.channels import ChannelConstants
from tracker.aam.features.modes import DEFAULT_MODE, MODES, Mode, mode_named
from tracker.aam.fitters.cascade import Cascade
from tracker.aam.fitters.classic import Classic
from tracker.aam.fitters.fit import Fitter
from tracker.aam.fitters.nonlinear import FineTunedFitter, NonlinearFitter
from tracker.aam.fitters.personal import PersonalFitter
from tracker.aam.model import ibug
from tracker.aam.model.appearance import AppearanceModel
from tracker.aam.model.landmarks import LandmarkScheme
from tracker.aam.model.shape import ShapeModel, read_mean
from tracker.errors import AamtrackError
from tracker.limits import MAX_MODEL_BYTES
from tracker.resources import MODELS

FORMAT_VERSION = 2
FITTERS: dict[str, Callable[[ArrayReader, AppearanceModel], Fitter]] = {
    "cascade": Cascade.from_arrays,
    "classic": Classic.from_arrays,
    "nonlinear": NonlinearFitter.from_arrays,
    "fine-tuned": FineTunedFitter.from_arrays,
    "personal": lambda *stored: personal_model(Classic.from_arrays(*stored)).fitter,
}

# What every format 1 model was trained with. These never change, whatever training now uses.
_FORMAT_1_CHANNELS = {
    "clahe_clip": 3.0,
    "clahe_tiles": 8,
    "exposed_level": 120,
    "most_gain": 8,
    "edge_blur": 0.6,
    "clahe_weak_edge": 80,
    "clahe_strong_edge": 150,
    "logarithm_weak_edge": 9,
    "logarithm_strong_edge": 18,
    "furthest_edge": 1 / 10,
    "furthest_oriented_edge": 1 / 24,
    "edge_reach_px": 1.5,
    "edge_gain": 16.0,
}
_FORMAT_1_FEATURES = {
    "residual_limit": 2.0,
    "residual_gain": 0.04,
    "shape_gain": 0.2,
    "relative_patch_floor": 0.05,
    "patch_floor": 144.0,
}
_FORMAT_1_CASCADE: Arrays = {
    "coarse.window": np.array([28, 48]),
    "middle.window": np.array([96, 136]),
    "fine.window": np.array([96, 136]),
    **prefixed("coarse", _FORMAT_1_FEATURES),
    **prefixed("middle", _FORMAT_1_FEATURES),
    **prefixed("fine", _FORMAT_1_FEATURES),
}


@dataclass(frozen=True, eq=False)
class Model:
    appearance: AppearanceModel
    fitter_name: str
    fitter: Fitter
    path: Path | None = None
    fingerprint: str = ""
    """The SHA-256 of the file."""

    @property
    def mode(self) -> Mode:
        return self.appearance.mode

    @property
    def general(self) -> Model:
        """The model that finds faces for this one: a shipped one if this is personal."""
        return shipped_model(DEFAULT_MODE) if self.is_personal else self

    @cached_property
    def shape(self) -> ShapeModel:
        """The one in which faces are tracked. A personal model's own is in its `appearance`."""
        return self.general.appearance.shape

    @property
    def n_points(self) -> int:
        return len(self.shape.mean)

    @property
    def scheme(self) -> LandmarkScheme:
        return self.shape.scheme

    @property
    def readings(self) -> Mapping[str, int]:
        return self.fitter.readings

    @cached_property
    def is_nonlinear(self) -> bool:
        """The linear fitters learn from upright faces and drawn clutter, and are easier to fool."""
        return isinstance(self.fitter, NonlinearFitter)

    @cached_property
    def is_personal(self) -> bool:
        return isinstance(self.fitter, PersonalFitter)

    @property
    def is_ibug68(self) -> bool:
        """Whether its landmarks are iBUG's 68 and no others."""
        return self.scheme.begins_with_ibug and self.scheme.n_landmarks == ibug.N_POINTS


def save_model(model: Model, path: Path) -> None:
    header = {"format": FORMAT_VERSION, "mode": model.mode.name, "fitter": model.fitter_name}
    arrays = {name: np.array(value) for name, value in header.items()}
    arrays |= prefixed("channels", model.mode.constants._asdict())
    arrays |= prefixed("shape", model.appearance.shape.to_arrays())
    arrays |= prefixed("appearance", model.appearance.to_arrays())
    arrays |= prefixed(model.fitter_name, model.fitter.to_arrays())
    with path.open("wb") as file:  # Given a name, numpy would add its own ending.
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_model(path: Path | str) -> Model:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise AamtrackError("it is not a file")
        with path.open("rb") as file:
            _refuse_past_limit(path.stat().st_size)
            content = file.read(MAX_MODEL_BYTES)
        reader = ArrayReader(_in_present_format(_unpack(content)))
        shape = ShapeModel.from_arrays(reader.section("shape"))
        constants = reader.section("channels").constants(ChannelConstants)
        mode = replace(mode_named(reader.text("mode")), constants=constants)
        appearance = AppearanceModel.from_arrays(reader.section("appearance"), mode, shape)
        name = reader.text("fitter")
        reader.require(name in FITTERS, "fitter", f"is unknown: {name!r}")
        fitter = FITTERS[name](reader.section(name), appearance)
    except OSError as error:
        raise AamtrackError(f"cannot read the model {path}: {error.strerror}") from error
    except AamtrackError as error:
        raise AamtrackError(f"cannot use the model {path}: {error}") from error
    return Model(appearance, name, fitter, path, hashlib.sha256(content).hexdigest())


@cache
def shipped_model(mode: str) -> Model:
    return load_model(MODELS / f"{mode_named(mode).name}.npz")


def personal_model(classic: Classic) -> Model:
    general = shipped_model(DEFAULT_MODE)
    assert isinstance(general.fitter, NonlinearFitter)
    if len(classic.appearance.shape.mean) != general.n_points:
        raise AamtrackError(f"a personal model needs {general.n_points} points")
    return Model(classic.appearance, "personal", PersonalFitter(classic, general.fitter))


def model_in_folder(folder: Path, mode: str) -> Model:
    """The folder's `MODE.npz`."""
    if not (path := folder / f"{mode_named(mode).name}.npz").exists():
        others = ", ".join(name for name in MODES if (folder / f"{name}.npz").exists())
        raise AamtrackError(f"{folder} has no model for {mode}; it has {others or 'none'}")
    return load_model(path)


def _in_present_format(arrays: Arrays) -> Arrays:
    version = ArrayReader(arrays).number("format", 1, np.inf)
    if version not in (1, FORMAT_VERSION):
        raise AamtrackError(f"its format, {version:g}, needs a newer aamtrack")
    return from_format_1(arrays) if version == 1 else arrays


def _refuse_past_limit(n_bytes: int) -> None:
    if n_bytes > MAX_MODEL_BYTES:
        raise AamtrackError(f"it is larger than the limit of {MAX_MODEL_BYTES >> 20} MB")


def _unpack(content: bytes) -> Arrays:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _refuse_past_limit(sum(member.file_size for member in archive.infolist()))
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
    except AamtrackError:
        raise
    except Exception as error:  # zipfile, zlib and numpy each have their own errors.
        raise AamtrackError("it is damaged, or not an .npz file of plain arrays") from error


def from_format_1(arrays: Arrays) -> Arrays:
    mean = read_mean(ArrayReader(arrays).section("shape"))
    return {
        **{name.replace("cascade.judge.", "cascade.confidence."): a for name, a in arrays.items()},
        **prefixed("shape.scheme", LandmarkScheme.recognized(mean).to_arrays()),
        **prefixed("channels", _FORMAT_1_CHANNELS),
        **prefixed("cascade", _FORMAT_1_CASCADE),
        "shape.by_radius": np.array(0),
        "appearance.window_per_face": np.array(1.5),
    }
