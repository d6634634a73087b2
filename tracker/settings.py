"""The tracking settings, from the command line, the window or Python to a session's header."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.sources.light import LIGHTS

if TYPE_CHECKING:
    from tracker.aam.model_file import Model

type SettingsRecord = dict[str, str | float | None]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Checked when it is made. The pipeline applies the last three fields, the tracker the rest."""

    mode: str | None = None
    """None for the default."""
    model: Path | Mapping[str, Model] | None = None
    """A model's file, which decides the mode; or a folder or mapping with a model for each mode."""
    max_faces: int = 1
    steadiness: float = 1.0
    fov_deg: float | None = None
    turn_deg: int = 0
    light: str | None = None
    """One of LIGHTS, applied to each frame before it is tracked."""
    rest_s: tuple[float, float] | None = None
    """The start and end of a stretch in which faces are at rest, for a personal zero."""
    whole_photographs: bool = False
    """A photograph gives every face, whatever `max_faces` is."""

    def __post_init__(self) -> None:
        faces, steadiness, fov = self.max_faces, self.steadiness, self.fov_deg
        if not (isinstance(faces, Integral) and faces >= 1):
            raise AamtrackError(f"the number of faces must be 1 or more, not {faces!r}")
        if not (isinstance(steadiness, Real) and 0 <= steadiness <= 1):
            raise AamtrackError(f"steadiness must be from 0 to 1, not {steadiness!r}")
        if not (fov is None or (isinstance(fov, Real) and 1 <= fov <= 170)):
            raise AamtrackError(f"the field of view must be from 1° to 170°, not {fov!r}")
        if self.turn_deg not in (0, 90, 180, 270):
            raise AamtrackError(f"a turn must be 0°, 90°, 180° or 270°, not {self.turn_deg!r}")
        match self.rest_s:
            case None:
                pass
            case (Real() as start_s, Real() as end_s) if start_s <= end_s:
                pass
            case other:
                raise AamtrackError(f"a rest needs a start and a later end, not {other!r}")
        if self.light is not None and self.light not in LIGHTS:
            raise AamtrackError(f"the light must be one of {', '.join(LIGHTS)}")

    def with_model(self, choice: str | Path | Mapping[str, Model] | None) -> Settings:
        """With a mode, given by name, or another `model`. None means the shipped models.

        A mode is taken from the present `model` if that has several, else from the shipped ones.
        """
        if not isinstance(choice, str):
            return replace(self, model=choice)
        is_file = isinstance(self.model, Path) and not self.model.is_dir()
        return replace(self, mode=choice, model=None if is_file else self.model)

    def with_faces(self, people: int | None, max_faces: int | None) -> Settings:
        """`max_faces` defaults to `people`. With neither: one face, but all in a photograph."""
        if not (people is None or (isinstance(people, Integral) and people >= 1)):
            raise AamtrackError(f"the number of people must be 1 or more, not {people!r}")
        count = people if max_faces is None else max_faces
        return replace(self, max_faces=1 if count is None else count, whole_photographs=not count)

    def record(self, model: Model) -> SettingsRecord:
        """As a session stores them. `model` is the loaded one."""
        file = model.path.name if model.path else None
        return {
            "mode": model.mode.name,
            "model": "personal" if model.is_personal else file,
            "model_sha256": model.fingerprint,
            "max_faces": int(self.max_faces),
            "steadiness": float(self.steadiness),
            "fov_deg": self.fov_deg and float(self.fov_deg),
            "turn_deg": int(self.turn_deg),
            "light": self.light,
            "rest": "{:g}-{:g}".format(*self.rest_s) if self.rest_s else None,
        }


def as_label(value: str | float | None) -> str:
    """A recorded setting as an event's label, which is empty if it is not set."""
    return "" if value is None else str(value)
