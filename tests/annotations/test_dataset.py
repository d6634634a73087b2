import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from helpers.annotated import asf_text, imglab_text, ljson_text, pts_text, write_image
from tracker.annotations import AnnotatedFace, Dataset
from tracker.errors import AamtrackError

POINTS = np.array([[10.0, 20], [50, 22], [30, 45], [28, 70]])
IMAGE = np.random.default_rng(0).integers(0, 256, (80, 60, 3), np.uint8)
TEXTS = {
    ".pts": pts_text(POINTS),
    ".asf": asf_text(POINTS, (60, 80), "顔 1.PNG"),
    ".xml": imglab_text([POINTS], "顔 1.PNG"),
    ".ljson": ljson_text(POINTS),
}


def add_face(folder, name, points=POINTS):
    write_image(folder / f"{name}.png", IMAGE)
    (folder / f"{name}.pts").write_text(pts_text(points))


@pytest.mark.parametrize("suffix", TEXTS)
def test_every_format_as_windows_saves_it_gives_the_same_face(tmp_path, suffix):
    folder = tmp_path / "Żółć & co" / "deeper"
    folder.mkdir(parents=True)
    write_image(folder / "顔 1.PNG", IMAGE)
    text = "\n" + TEXTS[suffix].replace("\n", "\n\n")
    (folder / f"顔 1{suffix.upper()}").write_text(text, "utf-8-sig", newline="\r\n")
    (folder / f"._顔 1{suffix}").write_bytes(b"\0\5\x16\7")
    (face,) = Dataset.find([tmp_path])
    assert face.points == pytest.approx(POINTS, abs=1e-4)
    assert (face.image == IMAGE).all()


def test_points_belong_to_the_upright_image(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(IMAGE[..., ::-1])).save(tmp_path / "a.png", exif=exif)
    (tmp_path / "a.asf").write_text(asf_text(POINTS, (60, 80), "a.bmp"))
    (face,) = Dataset.find([tmp_path])
    assert face.points == pytest.approx(POINTS, abs=1e-4)
    assert (face.image == IMAGE).all()


@pytest.mark.parametrize(
    "stored",
    [
        IMAGE[..., 0],
        IMAGE[..., 0] * np.uint16(257),
        cv2.cvtColor(IMAGE[..., 0], cv2.COLOR_GRAY2BGRA),
    ],
    ids=["grey", "16-bit", "alpha"],
)
def test_images_of_any_depth_become_bgr(tmp_path, stored):
    add_face(tmp_path, "a")
    write_image(tmp_path / "a.png", stored)
    (face,) = Dataset.find([tmp_path])
    assert face.image.shape == IMAGE.shape and (face.image == IMAGE[..., :1]).all()


def test_a_face_given_twice_counts_once_and_its_neighbour_still_counts(tmp_path):
    (tmp_path / "pictures").mkdir()
    add_face(tmp_path / "pictures", "a", POINTS + 0.4)
    (tmp_path / "all.xml").write_text(imglab_text([POINTS, POINTS + 8], "pictures\\a.png"))
    (tmp_path / "notes.xml").write_text("<notes/>")
    assert len(Dataset.find([tmp_path, tmp_path / "pictures"])) == 2
    assert len(Dataset.find([tmp_path / "pictures" / "a.pts"])) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("z.pts", pts_text(POINTS), r"z\.pts: its image, 'z\.\*', is missing"),
        ("z.xml", imglab_text([POINTS], "gone/z.png"), r"z\.xml: its image, 'gone/z\.png'"),
        ("z.xml", imglab_text([POINTS], "x" * 999 + "/z.png"), "is missing"),
        ("a.pts", pts_text(POINTS[:3]), r"a\.pts: it has 3 points, and others have 4"),
        ("a.pts", pts_text(POINTS + 500), r"a\.pts: most of its points lie outside a\.png"),
        ("a.pts", pts_text(POINTS / 100), "under 8 pixels"),
        ("a.pts", pts_text(POINTS).encode("utf-16"), r"a\.pts: it is not UTF-8"),
        ("a.pts", " " * (2**20 + 1), "limit of 1 MB"),
        ("a.png", "not a picture", r"a\.png is not an image"),
        ("a.jpg", "", r"could be a\.jpg or a\.png"),
        ("z.xml", imglab_text([POINTS + 5], "a.png", "width='80' height='60'"), "for 80 × 60"),
        ("z.xml", imglab_text([POINTS + 3 * i for i in range(201)], "a.png"), "over 200 faces"),
    ],
    ids=range(12),
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    for each in "abc":
        add_face(tmp_path, each)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(AamtrackError, match=cause):
        list(Dataset.find([tmp_path]))


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with pytest.raises(AamtrackError, match="has no faces"):
        Dataset.find([tmp_path])
    with pytest.raises(AamtrackError, match=r"cannot read .*nowhere"):
        Dataset.find([tmp_path / "nowhere"])


def test_groups_follow_the_person_or_photograph():
    names = ["134212_1", "134212_2", "01-1m", "01-5m", "image_0001", "image_0001_mirror", "image_2"]
    groups = [AnnotatedFace(Path(f"{name}.jpg"), IMAGE, POINTS).group for name in names]
    assert groups == ["134212", "134212", "01", "01", "image_0001", "image_0001", "image_2"]


@pytest.mark.parametrize("zoom", [2, 19])
def test_a_crop_is_small_and_its_points_keep_their_place(zoom):
    points = POINTS * zoom + (900, 100)
    # Each pixel holds its own coordinates.
    image = np.indices((2000, 2400), np.float32)[::-1].transpose(1, 2, 0).copy()
    crop = AnnotatedFace(Path("a.png"), image, points).cropped()
    assert max(crop.image.shape) < 450 and not np.shares_memory(crop.image, image)
    under = cv2.remap(crop.image, crop.points[None].astype(np.float32), None, cv2.INTER_LINEAR)
    assert under[0] == pytest.approx(points, abs=0.2)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.pts")
    with pytest.raises(AamtrackError, match=r"a\.pts: it is not a regular file"):
        Dataset.find([tmp_path])
