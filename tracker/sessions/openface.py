"""A CSV file of ours as OpenFace 2's 714 columns, a file for each person. See docs/openface.md."""

import glob
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tracker.aam.model import ibug
from tracker.errors import AamtrackError
from tracker.results.scheme import Scheme
from tracker.results.table import Table
from tracker.results.views import ACTION_UNITS, PRESENT_UNITS
from tracker.sessions import kinds
from tracker.sessions.drafts import check_output, is_pipe_or_device, whole_or_partial, writing
from tracker.sessions.spreadsheet import open_sheet

MOST_PEOPLE = 64
"""Each person's file has a row for every frame, so a crowd would fill the disk."""
_IRIS_RADIUS_MM = 5.85
_EYES = np.array([ibug.RIGHT_EYE, ibug.LEFT_EYE])
_TURNS = np.pi + np.arange(8) * np.pi / 4
_RING = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), np.zeros(8)])


def _numbered(prefixes: str, count: int, stem: str = "") -> list[str]:
    return [f"{stem}{prefix}_{i}" for prefix in prefixes for i in range(count)]


_GAZE = {f"gaze_{eye}_{axis}": 6 for eye in "01" for axis in "xyz"}
_GAZE |= {"gaze_angle_x": 3, "gaze_angle_y": 3}
_UNITS = {f"{unit}_r": 2 for unit in ACTION_UNITS} | {f"{unit}_c": 1 for unit in PRESENT_UNITS}
COLUMNS = {
    **{"frame": 0, "face_id": 0, "timestamp": 3, "confidence": 2, "success": 0},
    **_GAZE,
    **dict.fromkeys(_numbered("xyXYZ", 56, "eye_lmk_"), 1),
    **{f"pose_{kind}{axis}": places for kind, places in (("T", 1), ("R", 3)) for axis in "xyz"},
    **dict.fromkeys(_numbered("xyXYZ", ibug.N_POINTS), 1),
    **dict.fromkeys(("p_scale", "p_rx", "p_ry", "p_rz", "p_tx", "p_ty"), 3),
    # OpenFace's own shape model cannot be matched. A bare 0 tells our files from its own.
    **dict.fromkeys(_numbered("p", 34), 0),
    **_UNITS,
}
"""Their decimals, by name."""
_AT = {name: position for position, name in enumerate(COLUMNS)}
_DECIMALS = np.array([*COLUMNS.values()])
_HELD = slice(_AT["gaze_0_x"], _AT["p_0"])
_ZERO_IF_LOST = [_AT[name] for name in ("confidence", "success", *_GAZE, *_UNITS)]


def check_openface_output(path: Path, overwrite: bool, *, make_folder: bool = False) -> None:
    if is_pipe_or_device(path):
        raise AamtrackError(f"--openface writes a file for each person, and {path} is no file")
    for each in path, *_others(path):
        check_output(each, kinds.OPENFACE, overwrite, make_folder=make_folder)


def check_openface_scheme(scheme: Scheme) -> None:
    if scheme.n_points != ibug.N_POINTS or "landmarks_3d" not in scheme.measures:
        raise AamtrackError("--openface needs a model with iBUG's 68 landmarks")


def write_openface(
    ours: Path,
    scheme: Scheme,
    path: Path,
    overwrite: bool,
    check_whole: Callable[[], None] = lambda: None,
) -> list[Path]:
    """The lowest id goes to `path`, and each other one to NAME.idN.csv beside it.

    If `check_whole` raises, the files stay partial.
    """
    from tracker.sessions.row_text import row_text  # The window opens before numba has loaded.

    ids = _ids_in(ours)
    if len(ids) > MOST_PEOPLE:
        raise AamtrackError(f"--openface takes {MOST_PEOPLE} people, and {path} has {len(ids)}")
    paths = [path, *(path.with_stem(f"{path.stem}.id{each}") for each in ids[1:])]
    table, lasts = Table(scheme, session=False), np.zeros((len(ids), len(COLUMNS)))
    with ExitStack() as stack:
        drafts = [
            stack.enter_context(whole_or_partial(p, kinds.OPENFACE, overwrite)) for p in paths
        ]
        files = [stack.enter_context(draft.open("wb")) for draft in drafts]
        for file in files:
            file.write(", ".join(COLUMNS).encode() + b"\n")
        for block in _whole_frames(ours, table):
            converted = _converted(block, table)
            for face_id, file, last in zip(ids, files, lasts, strict=True):
                rows = _rows_of(face_id, converted, last)
                file.write(row_text(rows, _DECIMALS, _DECIMALS).replace(b",", b", "))
        for file in files:
            file.close()  # A full disk must show before any file takes its name.
        check_whole()
    for stale in set(_others(path)) - set(paths) if overwrite else ():
        with writing(stale):
            if kinds.OPENFACE.matches(stale):  # An earlier run found more people.
                stale.unlink()
    return paths


def _others(path: Path) -> list[Path]:
    pattern = f"{glob.escape(path.stem)}.id*{glob.escape(path.suffix)}"
    return [each for each in path.parent.glob(pattern) if re.search(r"\.id[0-9]+$", each.stem)]


def _ids_in(path: Path) -> list[int]:
    with open_sheet(path) as sheet:
        blocks = sheet.numbers(("face_id", "success"))
        ids = {int(each) for block in blocks for each in np.unique(block[block[:, 1] == 1, 0])}
    return sorted(ids) or [0]


def _whole_frames(path: Path, table: Table) -> Iterator[np.ndarray]:
    """Blocks of rows that part no frame's faces."""
    waiting = np.empty((0, len(table.names)))
    with open_sheet(path) as sheet:
        for block in sheet.numbers(table.names):
            rows = np.concatenate([waiting, block])
            whole, waiting = np.split(rows, [np.searchsorted(rows[:, 0], rows[-1, 0])])
            if len(whole):
                yield whole
    yield waiting


def _converted(ours: np.ndarray, table: Table) -> np.ndarray:
    """Our rows in OpenFace's columns. What is unknown is still NaN."""
    rows = np.full((len(ours), len(COLUMNS)), np.nan)
    shared = [name for name in COLUMNS if name in table.positions]
    rows[:, [_AT[name] for name in shared]] = ours[:, [table.positions[name] for name in shared]]
    pixels = table.points(ours)
    points_mm = ours[:, table.spans["landmarks_3d"]].reshape(-1, 3, ibug.N_POINTS).swapaxes(1, 2)
    # Each 3-D landmark lies on its pixel's ray, so a line through them gives the lens.
    rays = points_mm[..., :2] / points_mm[..., 2:]
    middle_px, middle_ray = pixels.mean(1, keepdims=True), rays.mean(1, keepdims=True)
    spread = rays - middle_ray
    focal_px = (spread * pixels).sum((1, 2), keepdims=True) / (spread**2).sum((1, 2), keepdims=True)
    centre_px = middle_px - focal_px * middle_ray

    lids_mm = points_mm[:, _EYES]
    irises_px = ours[:, table.spans["irises"]].reshape(-1, 2, 2)
    irises_px = np.where(np.isnan(irises_px), pixels[:, _EYES].mean(2), irises_px)
    iris_rays = np.dstack([(irises_px - centre_px) / focal_px, np.ones((len(ours), 2))])
    irises_mm = (iris_rays * lids_mm[..., 2:].mean(2))[:, :, None]
    # The lids' ring has iBUG's six points, and one midway after each. No pupil's size is measured.
    between_mm = (lids_mm + np.roll(lids_mm, -1, 2)) / 2
    ring_mm = np.stack([lids_mm, between_mm], 3).reshape(-1, 2, 12, 3)
    parts = irises_mm + _IRIS_RADIUS_MM * _RING, ring_mm, irises_mm.repeat(8, 2)
    eyes_mm = np.concatenate(parts, 2).reshape(len(ours), -1, 3)
    eyes = np.dstack([centre_px + focal_px * eyes_mm[..., :2] / eyes_mm[..., 2:], eyes_mm])
    rows[:, _AT["eye_lmk_x_0"] : _AT["pose_Tx"]] = eyes.swapaxes(1, 2).reshape(len(ours), -1)
    rows[:, _AT["p_scale"]] = focal_px.ravel() / points_mm[..., 2].mean(1)
    rows[:, _AT["p_tx"] : _AT["p_0"]] = middle_px[:, 0]
    return rows


def _rows_of(face_id: int, converted: np.ndarray, last: np.ndarray) -> np.ndarray:
    """One person's row in every frame, without NaN. `last` carries their fit between blocks."""
    frames, firsts = np.unique(converted[:, 0], return_index=True)
    own = converted[(converted[:, _AT["success"]] == 1) & (converted[:, 1] == face_id)]
    rows = np.full((len(frames), len(COLUMNS)), np.nan)
    rows[np.searchsorted(frames, own[:, 0])] = own
    rows[:, :3] = converted[firsts, :3]
    rows[:, 1] = face_id
    held = np.vstack([last[_HELD], rows[:, _HELD]])
    known_at = np.maximum.accumulate(~np.isnan(held) * np.arange(len(held))[:, None])
    rows[:, _HELD] = np.take_along_axis(held, known_at, 0)[1:]
    last[:] = rows[-1]
    rows[np.ix_(rows[:, _AT["success"]] != 1, _ZERO_IF_LOST)] = 0
    return np.nan_to_num(rows)
