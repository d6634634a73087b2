import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from helpers.media import demo_images, portrait
from tracker.errors import AamtrackError
from tracker.pipeline import open_source
from tracker.sources.folders import natural_key


def save(path, image):
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1])
    return path


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("Żółć 顔 & co.PNG", lambda image: image),
        ("deep.png", lambda image: image.astype(np.uint16) * 257),
        ("deep.tiff", lambda image: image.astype(np.uint16) * 257),
        ("ten-of-16-bits.tiff", lambda image: image.astype(np.uint16) * 4),
        ("alpha.png", lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)),
        ("plain.bmp", lambda image: image),
    ],
)
def test_an_image_matches_its_clean_twin(tmp_path, name, convert):
    (frame,) = open_source(save(tmp_path / name, convert(portrait())))
    assert np.array_equal(frame.image, portrait())
    assert frame.file == name


@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(257)])
def test_grey_becomes_three_equal_channels(tmp_path, depth):
    grey = portrait()[..., 1]
    (frame,) = open_source(save(tmp_path / "grey.png", grey * depth))
    assert np.array_equal(frame.image, np.dstack([grey] * 3))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"turned{suffix}", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(portrait()[:200, :300]).save(path, exif=exif)
    (frame,) = open_source(path)
    with Image.open(path) as image:
        assert (
            np.abs(frame.image[..., ::-1].astype(int) - ImageOps.exif_transpose(image)).mean() < 1
        )


def test_numbered_frames_are_one_clip_in_natural_order(tmp_path):
    for number, image in enumerate(demo_images(11), 1):
        save(tmp_path / f"frame{number}.JPG", image)
    (tmp_path / "._frame1.JPG").write_bytes(b"resource fork")
    (tmp_path / "notes.txt").write_text("not an image")
    frames = list(open_source(tmp_path, image_fps=10))
    assert [frame.file for frame in frames] == [f"frame{n}.JPG" for n in range(1, 12)]
    assert [frame.cut for frame in frames] == [True] + [False] * 10
    assert frames[-1].timestamp_s == 1.0


def test_photographs_are_unrelated_even_if_numbered_or_alike(tmp_path):
    save(tmp_path / "IMG_1.jpg", portrait())
    save(tmp_path / "IMG_2.jpg", portrait("grace_hopper")[:512])
    save(tmp_path / "other.jpg", portrait("grace_hopper")[:512])
    assert [frame.cut for frame in open_source(tmp_path)] == [True] * 3


def test_a_bad_image_in_a_folder_is_named_and_passed_over(tmp_path, capfd):
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", portrait())[1][:5000])
    with pytest.raises(AamtrackError, match=r"a\.png .* cut short"):
        list(open_source(tmp_path))
    save(tmp_path / "b.png", portrait())
    source = open_source(tmp_path)
    assert [frame.file for frame in source] == ["b.png"]
    assert "a.png" in source.warnings[0]
    assert capfd.readouterr().err == ""


def test_an_empty_folder_and_an_oversized_image_are_refused(tmp_path):
    with pytest.raises(AamtrackError, match="no images"):
        open_source(tmp_path)
    with pytest.raises(AamtrackError, match="16384"):
        list(open_source(save(tmp_path / "wide.png", np.zeros((2, 16385), np.uint8))))


@given(st.text(st.characters(exclude_categories=["Nd"])), st.lists(st.integers(0, 10**6)))
def test_natural_order_is_the_order_of_the_numbers(prefix, numbers):
    names = [f"{prefix}{number}.png" for number in numbers]
    assert sorted(names, key=natural_key) == [f"{prefix}{n}.png" for n in sorted(numbers)]


def test_a_photograph_with_a_damaged_exif_tag_is_read_without_its_lens(tmp_path):
    exif, path = Image.Exif(), tmp_path / "a.jpg"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FlashPixVersion] = b"0100"
    Image.new("RGB", (64, 48)).save(path, exif=exif.tobytes())
    entry = bytes.fromhex("a000 0007 0000 0004")  # The tag, its type and its count.
    assert entry in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(entry, bytes.fromhex("a000 0003 0000 0065")))
    (frame,) = open_source(path)
    assert frame.image.shape == (48, 64, 3) and frame.focal_px is None
