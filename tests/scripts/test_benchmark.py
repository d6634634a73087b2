"""The benchmark with aamtrack alone: the rivals are large downloads."""

import re
import sys

import benchmark
import cv2
import numpy as np
import pytest
from benchmarking import clips, contenders, photographs, steadiness

from helpers.heads import project
from helpers.media import demo_images, portrait, write_video
from tracker import Tracker
from tracker.aam.model import ibug
from tracker.errors import AamtrackError


def tables(capsys, *words):
    """Our row of each table."""
    benchmark.main([*map(str, words), "--rivals"])
    rows = [re.split(r"\s*\|\s*", line)[2:-1] for line in capsys.readouterr().out.splitlines()]
    rows = [row for row in rows if row]
    return [dict(zip(*pair, strict=True)) for pair in zip(rows[::3], rows[2::3], strict=True)]


@pytest.fixture
def clip(tmp_path):
    """Ten frames with a face, then ten without."""
    images = demo_images(10)
    return write_video(tmp_path / "Żółć & co.mp4", images + [np.zeros_like(images[0])] * 10)


def test_a_clip_is_scored_against_its_points_at_any_height(clip, capsys):
    (face,) = Tracker().process(demo_images(1)[0], 0)
    truth = np.full((20, 68, 2), np.nan)
    truth[0] = truth[15] = face.landmarks
    np.save(clip.with_suffix(".npy"), truth)
    for row in tables(capsys, "--clips", clip, "--heights", 240, 720):
        assert (row["frames"], row["found %"], row["held %"]) == ("20", "50.00", "50.00")
        assert float(row["median error"]) < 3
        assert float(row["ms"]) > 0


def test_a_clip_is_scored_against_its_boxes(clip, capsys):
    rows = (
        "frame, x, y, width, height\n0,220,100,200,240\n1,0,0,200,240\n2,0,0,640,2000\n12,0,0,9,9"
    )
    clip.with_suffix(".csv").write_text(rows + "\n99,0,0,9,9\n\n", "utf-8-sig", newline="\r\n")
    (row,) = tables(capsys, "--clips", clip)
    assert row["held %"] == "25.00"


def test_a_folder_is_scored_for_accuracy_and_steadiness(tmp_path, capsys):
    image = portrait()
    (face,) = Tracker().process(image, 0)
    points = face.landmarks + 1 + (0.2 * ibug.eye_span(face.landmarks), 0)
    lines = "".join(f"{x} {y}\n" for x, y in points)
    for name, picture in (("face", image), ("wall", np.zeros_like(image))):
        cv2.imencode(".png", picture)[1].tofile(tmp_path / f"{name}.png")
        (tmp_path / f"{name}.pts").write_text(f"version: 1\nn_points: 68\n{{\n{lines}}}\n")
    plain, masked, filmed = tables(capsys, "--folders", tmp_path, "--filmed", 1)
    assert (plain["found %"], plain["failed %"]) == ("50.00", "100.00")
    assert float(plain["mean error"]) == pytest.approx(20, abs=2)
    assert masked["fitted %"] == "0.00"  # The marks are far off.
    assert filmed["found %"] == "100.00"
    assert float(filmed["slip"]) < 2


def labelled_folder(folder, heading, rows):
    cv2.imencode(".png", portrait())[1].tofile(folder / "face.png")
    lines = [
        ",".join(map(str, row)) for row in (["file", *heading], *(["face.png", *r] for r in rows))
    ]
    (folder / "labels.csv").write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    return folder


def test_a_mask_hides_the_mouth_and_the_face_is_still_fitted():
    (face,) = Tracker().process(image := portrait(), 0)
    masked = photographs.with_mask(image, face.landmarks, np.random.default_rng(0))
    (covered,) = Tracker().process(masked, 0)
    assert np.isnan(covered.expression.smile) and np.isfinite(covered.irises).all()


def test_turns_are_scored_by_band_on_the_marked_points(tmp_path, capsys):
    (face,) = Tracker().process(portrait(), 0)
    marks = np.full((21, 2), np.nan)
    marks[[6, 14, 20]] = face.landmarks[[36, 30, 8]]
    heading = ["yaw", "size", *(f"{axis}{k}" for k in range(21) for axis in "xy")]
    rows = [[-10, 100, *marks.ravel()], [70, 100, *(marks + 20).ravel()]]
    (row,) = tables(capsys, "--turns", labelled_folder(tmp_path, heading, rows))
    assert (row["under 30° %"], row["past 60° %"]) == ("100.00", "0.00")


def test_the_worse_pupil_counts(tmp_path, capsys):
    (face,) = Tracker().process(portrait(), 0)
    pupils = face.irises + np.array([(0, 0), (0, 0.2 * np.ptp(face.irises[:, 0]))])
    heading = ["right_x", "right_y", "left_x", "left_y"]
    folder = labelled_folder(tmp_path, heading, [face.irises.ravel(), pupils.ravel()])
    assert tables(capsys, "--eyes", folder)[0]["within 5 %"] == "50.00"
    with pytest.raises(AamtrackError, match="has no column 'yaw'"):
        tables(capsys, "--turns", folder)


def test_a_face_in_a_folder_of_empty_rooms_is_a_ghost(tmp_path, capsys):
    for name, picture in ("face", portrait()), ("wall", np.zeros_like(portrait())):
        cv2.imencode(".png", picture)[1].tofile(tmp_path / f"{name}.png")
    assert tables(capsys, "--empty", tmp_path)[0]["with a face %"] == "50.00"


def test_lag_is_slip_and_noise_is_jitter_but_an_offset_is_neither():
    turn, shift = steadiness.path()
    face = project(at_mm=(30, 0, 450), size=(0, 0))
    moving = turn[:, None] * (face @ (1, 1j)) + shift[:, None]
    exact = np.dstack([moving.real, moving.imag])
    assert steadiness.jitter_and_slip(exact) == pytest.approx((0, 0), abs=1e-9)

    jitter, slip = steadiness.jitter_and_slip(np.r_[exact[:1], exact[:-1]])
    assert jitter == 0
    assert slip > 2

    shaking = exact.copy()
    shaking[::2, :, 0] += 0.01 * ibug.eye_span(face)
    assert steadiness.jitter_and_slip(shaking)[0] == pytest.approx(1)


def test_the_stored_map_moves_with_the_mesh():
    to_68 = np.load(contenders.MEDIAPIPE_MAP)
    assert to_68 @ np.full((478, 2), 1000.0) == pytest.approx(np.full((68, 2), 1000), abs=0.02)


@pytest.mark.parametrize("content", [b"", b"PK\3\4", np.zeros((20, 5, 2)), np.zeros((3, 68, 2))])
def test_a_bad_reference_is_refused_by_name(clip, capsys, content):
    file = clip.with_suffix(".npy")
    file.write_bytes(content) if isinstance(content, bytes) else np.save(file, content)
    with pytest.raises(AamtrackError, match="Żółć & co"):
        tables(capsys, "--clips", clip)


def test_another_csv_beside_a_clip_is_passed_over(clip, capsys):
    clip.with_suffix(".csv").write_text("frame,face_id,timestamp\n1,0,0.0\n")
    assert clips.Clip(clip).boxes is None
    assert "is not used" in capsys.readouterr().err


def test_a_contender_that_dies_gives_its_last_words():
    command = [sys.executable, "-c", "raise SystemExit('no such model')"]
    with (
        pytest.raises(AamtrackError, match="rival stopped: no such model"),
        contenders.Contender("rival", command) as rival,
    ):
        contenders.race([rival], [(portrait(), 0.0)])
