import socket

import av
import cv2
import numpy as np
import pytest

from helpers.media import CARPHONE, demo_images, write_video
from tracker.errors import AamtrackError
from tracker.pipeline import open_source


@pytest.fixture(scope="module")
def images():
    return [
        cv2.resize(image, (160, 120), interpolation=cv2.INTER_AREA) for image in demo_images(50)
    ]


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def test_a_real_clip_gives_every_frame():
    source = open_source(CARPHONE)
    frames = list(source)
    assert [frame.index for frame in frames] == list(range(120))
    assert frames[-1].timestamp_s == pytest.approx(119 * 1001 / 30000, abs=1e-5)
    assert (source.frame_count, source.warnings) == (120, [])


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv"])
def test_a_variable_rate_keeps_the_containers_times(tmp_path, images, name):
    times_ms = [33 * i for i in range(25)] + [900 + 100 * i for i in range(25)]
    frames = open_source(write_video(tmp_path / name, images, times_ms))
    assert [round(1000 * frame.timestamp_s) for frame in frames] == times_ms


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("Żółć 顔 & co %d.MP4", "libx264", "yuv420p"),
        ("hevc.mov", "libx265", "yuv420p10le"),
        ("reordered.avi", "libx264", "yuv420p"),
        ("untimed.h264", "libx264", "yuv420p"),
        ("late-start.ts", "libx264", "yuv420p"),
        ("full-range.avi", "mjpeg", "yuvj420p"),
    ],
)
def test_other_encodings_match_the_original(tmp_path, images, name, codec, pix_fmt):
    source = open_source(write_video(tmp_path / name, images[:20], None, codec, pix_fmt))
    frames = list(source)
    assert [frame.timestamp_s for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert all(difference(frame.image, images[frame.index]) < 8 for frame in frames)
    assert source.warnings == []


def test_an_odd_size_is_kept(tmp_path, images):
    odd = np.ascontiguousarray(images[0][:119, :157])
    (frame,) = open_source(write_video(tmp_path / "odd.mkv", [odd], None, "ffv1"))
    assert difference(frame.image, odd) < 4
    assert frame.image.flags.c_contiguous


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_phones_rotation_tag_is_applied(tmp_path, images, quarters, mirrored):
    upright = images[0]
    stored = np.ascontiguousarray(np.rot90(upright[:, ::-1] if mirrored else upright, -quarters))
    path = write_video(
        tmp_path / "phone.mp4",
        [stored],
        prepare=lambda stream: stream.set_display_rotation(90 * quarters, hflip=mirrored),
    )
    (frame,) = open_source(path)
    assert difference(frame.image, upright) < 8
    assert frame.turn_deg == -90 * quarters % 360


def test_a_manual_turn_is_clockwise():
    plain, turned = (next(iter(open_source(CARPHONE, turn_deg=turn))) for turn in (0, 90))
    assert np.array_equal(turned.image, np.rot90(plain.image, -1))
    assert (plain.turn_deg, turned.turn_deg) == (0, 90)


def test_joined_files_change_size_and_keep_time_rising(tmp_path, images):
    small = write_video(tmp_path / "a.ts", images)
    large = write_video(tmp_path / "b.ts", [cv2.resize(image, (320, 240)) for image in images])
    (tmp_path / "joined.ts").write_bytes(small.read_bytes() + large.read_bytes())
    frames = list(open_source(tmp_path / "joined.ts"))
    assert [frame.image.shape[1] for frame in frames] == [160] * 50 + [320] * 50
    assert [frame.index for frame in frames if frame.cut] == [0, 50]
    assert np.diff([frame.timestamp_s for frame in frames]) == pytest.approx(0.04)


@pytest.mark.parametrize(
    ("name", "codec", "muxer_options"),
    [
        ("a.mp4", "libx264", {"movflags": "+faststart"}),
        ("fragments.mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mkv", "libx264", {}),
        ("live.webm", "libvpx", {"live": "1"}),
        ("a.avi", "ffv1", {}),
        ("a.ts", "libx264", {}),
    ],
)
def test_a_truncated_file_gives_what_is_left_and_says_so(
    tmp_path, images, name, codec, muxer_options
):
    path = write_video(tmp_path / name, images, None, codec, muxer_options=muxer_options, g="10")
    whole, source = path.read_bytes(), open_source(path)
    assert len(list(source)) == 50 and not source.damage
    for share in np.linspace(0.5, 0.9, 7):
        path.write_bytes(whole[: int(share * len(whole))])
        source = open_source(path)
        assert 5 < len(list(source)) <= 50
        assert "cut short" in source.damage and source.warnings == [source.damage]


def test_of_several_video_tracks_the_default_one_is_read(tmp_path, images):
    with av.open(str(tmp_path / "two.mkv"), "w") as container:
        preview, main = (container.add_stream("ffv1") for _ in range(2))
        for stream, width in (preview, 40), (main, 160):
            stream.codec_context.width, stream.codec_context.height = width, 120
        preview.disposition, main.disposition = 0, av.stream.Disposition.default.value
        for stream in preview, main:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(images[0], "bgr24")))
    (frame,) = open_source(tmp_path / "two.mkv")
    assert frame.image.shape == images[0].shape


def write_sound(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000)
        stream.codec_context.layout = "mono"
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame) + stream.encode(None))


def write_too_wide(path):
    write_video(path, [np.zeros((16, 16400, 3), np.uint8)], codec="png", pix_fmt="rgb24")


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "cannot read"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("sound.mp4", write_sound, "sound but no video"),
        ("notes.txt", lambda path: path.write_text("a line\n" * 500), "not a video"),
        ("cut.mp4", lambda path: path.write_bytes(CARPHONE.read_bytes()[:200]), "cut short"),
        ("wide.mp4", write_too_wide, "16384"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(AamtrackError, match=cause) as refusal:
        list(open_source(tmp_path / name))
    assert name in str(refusal.value)


def test_neither_a_url_nor_a_playlist_reaches_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/clip.ts"
        playlist = tmp_path / "list.m3u8"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        )
        for name in (url, playlist):
            with pytest.raises(AamtrackError):
                list(open_source(name))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
