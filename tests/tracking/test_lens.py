"""The camera settings and a photograph's EXIF lens reach the head pose."""

import math

import numpy as np
import pytest
from PIL import ExifTags, Image

from helpers.scenes import SIZE, scene
from tracker import AamtrackError, Tracker, read_session, track
from tracker.images import read_focal_px


def distance_mm(fov_deg, turn_deg):
    (face,) = Tracker(fov_deg=fov_deg, turn_deg=turn_deg).process(scene()[0], 0)
    return face.pose.tz_mm


@pytest.mark.parametrize("turn_deg", [90, 270])
def test_after_a_quarter_turn_the_field_of_view_spans_the_height(turn_deg):
    across_deg = 2 * math.degrees(math.atan(math.tan(math.radians(30)) * SIZE[0] / SIZE[1]))
    assert distance_mm(60, turn_deg) == pytest.approx(distance_mm(across_deg, 0))
    assert distance_mm(60, turn_deg) < 0.85 * distance_mm(60, 180)


def photograph(path, image, focal_mm, stated=None, orientation=1):
    tag, exif = ExifTags.Base, Image.Exif()
    exif[tag.Orientation] = orientation
    details = exif.get_ifd(ExifTags.IFD.Exif)
    details[tag.FocalLengthIn35mmFilm] = focal_mm
    if stated:
        details[tag.ExifImageWidth], details[tag.ExifImageHeight] = stated
    Image.fromarray(image[..., ::-1]).save(path, exif=exif.tobytes(), quality=95)
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tiff"])
@pytest.mark.parametrize(
    ("size", "stated", "focal_mm", "diagonal_px"),
    [
        pytest.param((400, 300), (400, 300), 50, 500, id="as taken"),
        pytest.param((400, 300), None, 50, 500, id="no stated size"),
        pytest.param((300, 400), (400, 300), 50, 500, id="turned"),
        pytest.param((200, 150), (400, 300), 50, 250, id="resized"),
        pytest.param((300, 300), (400, 300), 50, 500, id="cropped along one side"),
        pytest.param((150, 150), (400, 300), 50, None, id="cropped and perhaps resized"),
        pytest.param((250, 300), (250, 300), 50, None, id="cropped, with the tags rewritten"),
        pytest.param((400, 300), (400, 300), 0, None, id="unknown"),
        pytest.param((400, 300), (400, 300), "wide", None, id="damaged"),
    ],
)
def test_the_focal_length_in_exif(tmp_path, suffix, size, stated, focal_mm, diagonal_px):
    image = np.zeros((*size[::-1], 3), np.uint8)
    found = read_focal_px(photograph(tmp_path / f"a{suffix}", image, focal_mm, stated))
    assert found == (diagonal_px and pytest.approx(50 * diagonal_px / 43.27, rel=1e-3))


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_photographs_lens_counts_unless_a_field_of_view_is_given(tmp_path, orientation):
    stored = scene()[0] if orientation == 1 else np.rot90(scene()[0])
    path = photograph(tmp_path / "a.jpg", stored, 85, stored.shape[1::-1], orientation)
    fov_deg = 2 * math.degrees(math.atan(43.27 / 2 / 85 * SIZE[0] / math.hypot(*SIZE)))
    (face,), (expected,) = Tracker().find(path), Tracker(fov_deg=fov_deg).find(path)
    assert face.values == pytest.approx(expected.values, rel=1e-3, abs=0.01, nan_ok=True)
    assert Tracker(fov_deg=60).find(path)[0].pose.tz_mm < face.pose.tz_mm / 2

    track(path, record=tmp_path / "s")
    session = read_session(tmp_path / "s")
    (again,) = session.measured_again(raw=True)
    for poses in session.pose, track(tmp_path / "s").pose, [again[session.table.spans["pose"]]]:
        assert poses[0][2] == pytest.approx(face.pose.tz_mm, rel=0.03)
    assert track(path, fov_deg=60).pose[0, 2] < face.pose.tz_mm / 2


def test_a_bad_focal_length_is_refused():
    with pytest.raises(AamtrackError, match="focal length"):
        Tracker().process(scene()[0], 0, focal_px=-1)
