"""However a clip is stored, it gives the pictures of its plain twin."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image, TiffImagePlugin

from helpers.media import demo_images, write_video
from tracker.pipeline import open_source

# The weights of red and blue in luma, by each matrix's number in ITU-T H.273.
WEIGHTS = {
    1: (0.2126, 0.0722),
    4: (0.3, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    12: (0.2126, 0.0722),
}
YCGCO, UNTAGGED = 8, 2
COLOURS = np.array([[[40, 60, 220], [50, 200, 30], [210, 40, 60], [130, 160, 210]]], np.uint8)


@pytest.fixture(scope="module")
def images():
    return [cv2.resize(image, (160, 120)) for image in demo_images(60)[::10]]


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def write_bars(path, size, matrix, tag, full_range=False):
    bars = cv2.resize(COLOURS, size, interpolation=cv2.INTER_NEAREST)
    blue, green, red = np.moveaxis(bars / 255, 2, 0)
    if matrix == YCGCO:
        y, u, v = (2 * green + red + blue) / 4, (2 * green - red - blue) / 4, (red - blue) / 2
    else:
        kr, kb = WEIGHTS[matrix]
        y = kr * red + (1 - kr - kb) * green + kb * blue
        u, v = (blue - y) / (2 - 2 * kb), (red - y) / (2 - 2 * kr)
    luma, chroma = (255 * y, 255) if full_range else (16 + 219 * y, 224)
    planes = np.round([luma, 128 + chroma * u, 128 + chroma * v]).astype(np.uint8)
    frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0", "preset": "ultrafast"})
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = size, "yuv444p"
        encoder.colorspace, encoder.color_range = tag, 1 + full_range
        container.mux(stream.encode(frame) + stream.encode(None))
    return bars


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("matrix", [*WEIGHTS, YCGCO])
def test_each_colour_matrix_and_range_gives_the_true_colours(tmp_path, matrix, full_range):
    bars = write_bars(tmp_path / "a.mp4", (64, 16), matrix, matrix, full_range)
    (frame,) = open_source(tmp_path / "a.mp4")
    assert difference(frame.image, bars) < 1


@pytest.mark.parametrize("tag", [10, 11, 13, 14])
def test_a_rare_matrix_is_still_read(tmp_path, tag):
    bars = write_bars(tmp_path / "a.mp4", (64, 16), 9, tag)
    (frame,) = open_source(tmp_path / "a.mp4")
    assert difference(frame.image, bars) < 5


@pytest.mark.parametrize(("size", "matrix"), [((1280, 536), 1), ((720, 960), 1), ((480, 640), 6)])
def test_untagged_video_is_bt709_only_if_it_is_hd(tmp_path, size, matrix):
    bars = write_bars(tmp_path / "a.mp4", size, matrix, UNTAGGED)
    (frame,) = open_source(tmp_path / "a.mp4")
    assert difference(frame.image, bars) < 1


@pytest.mark.parametrize("quarters", [0, 1])
@pytest.mark.parametrize("stored_width", [120, 200])
def test_non_square_pixels_are_stretched_before_any_turn(tmp_path, images, stored_width, quarters):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(160, stored_width)
        stream.set_display_rotation(90 * quarters)

    stored = cv2.resize(images[0], (stored_width, 120))
    (frame,) = open_source(write_video(tmp_path / "a.mp4", [stored], prepare=prepare, crf="10"))
    assert difference(frame.image, np.rot90(images[0], quarters)) < 7


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path, images):
    path = write_video(
        tmp_path / "a.mkv", images, prepare=lambda s: s.metadata.update(title="cafX")
    )
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert len(list(open_source(path))) == len(images)


def animate(path, images, **options):
    first, *rest = (Image.fromarray(image[..., ::-1]) for image in images)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize(("suffix", "loss"), [("webp", 0), ("png", 0), ("gif", 6), ("avif", 6)])
def test_an_animation_gives_every_frame_at_its_time(tmp_path, images, suffix, loss):
    delays_ms = [40, 100, 20, 40, 500, 40]
    source = open_source(
        animate(tmp_path / f"a.{suffix}", images, duration=delays_ms, lossless=True)
    )
    frames = list(source)
    assert [frame.timestamp_s for frame in frames] == [0, 0.04, 0.14, 0.16, 0.2, 0.7]
    assert all(difference(frame.image, images[frame.index]) <= loss for frame in frames)
    assert [frame.cut for frame in frames] == [True] + [False] * 5 and not source.damage


@pytest.mark.parametrize(
    "convert",
    [
        lambda image: image,
        lambda image: image.astype(np.uint16) * 4,
        lambda image: image[..., 1].astype(np.uint16) * 16,
    ],
)
def test_a_tiff_stack_matches_a_folder_of_its_pages(tmp_path, images, convert):
    pages = [convert(image) for image in images]
    (tmp_path / "stack.tif").write_bytes(cv2.imencodemulti(".tif", pages)[1])
    for number, page in enumerate(pages):
        (tmp_path / f"{number}.tif").write_bytes(cv2.imencode(".tif", page)[1])
    stack, folder = (open_source(p, image_fps=10) for p in (tmp_path / "stack.tif", tmp_path))
    for one, other in zip(stack, folder, strict=True):
        assert np.array_equal(one.image, other.image) and one.timestamp_s == other.timestamp_s


def test_a_tiffs_preview_is_not_a_frame(tmp_path, images):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "a.tif", True) as file:
        for reduced in 0, 1:
            Image.fromarray(images[0]).save(file, "TIFF", tiffinfo={254: reduced})
            file.newFrame()
    assert [frame.file for frame in open_source(tmp_path / "a.tif")] == ["a.tif"]


@pytest.mark.parametrize("suffix", ["png", "gif", "tiff"])
def test_an_animation_that_is_cut_short_gives_what_is_left(tmp_path, images, suffix):
    path = animate(tmp_path / f"a.{suffix}", images)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5])
    source = open_source(path)
    assert 2 <= len(list(source)) <= 4 and "cut short" in source.damage
