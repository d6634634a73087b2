"""Measure what the window costs: CPU, memory, delay, and leaks over many switches. For Linux.

    python scripts/window_load.py [--seconds 15] [--switches 300] [--hours 3]

The real window runs with its default settings on a stand-in for a 1280 × 720 MJPG camera at
30 fps, whose JPEG decoding counts towards the CPU time as a real camera's does.
"""

from tracker.cli.runtime import prepare_for_tracking

prepare_for_tracking()

# ruff: noqa: E402
import argparse
import gc
import itertools
import os
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from PyQt6.QtCore import QEventLoop, QSettings, QTimer
from PyQt6.QtWidgets import QApplication

from tracker import track
from tracker.gui.main_window import MainWindow
from tracker.gui.preferences import Preferences
from tracker.sources.demo import DemoSource
from tracker.sources.devices import Device

SIZE, FPS = (1280, 720), 30


class JpegCamera:
    """As much of `cv2.VideoCapture` as aamtrack uses."""

    def __init__(self) -> None:
        noise = np.random.default_rng(0)
        frames = []
        for frame in itertools.islice(DemoSource(), 45):
            image = cv2.resize(frame.image[50:410], SIZE)
            frames.append(cv2.add(image, noise.integers(0, 6, image.shape, np.uint8)))
        self.with_face = [self._encode(frame) for frame in frames]
        self.with_face += self.with_face[::-1]
        self.without_face = [self._encode(cv2.resize(f[:, -300:], SIZE)) for f in frames[:5]]
        self.scene = self.with_face
        self._count, self._due_s, self._decoding_s = 0, 0.0, 0.0

    def read(self) -> tuple[bool, np.ndarray | None]:
        self._count += 1
        self._due_s = max(self._due_s + 1 / FPS, time.perf_counter())
        time.sleep(max(self._due_s - time.perf_counter(), 0))
        start_s = time.thread_time()
        image = cv2.imdecode(self.scene[self._count % len(self.scene)], cv2.IMREAD_COLOR)
        self._decoding_s += time.thread_time() - start_s
        return True, image

    def decoding_share(self) -> float:
        """Of one core."""
        return FPS * self._decoding_s / self._count

    def __getattr__(self, name: str) -> Callable[..., bool]:
        return lambda *arguments: True

    @staticmethod
    def _encode(image: np.ndarray) -> np.ndarray:
        return cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]


def spin(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def await_frame(window: MainWindow) -> None:
    while window.engine.latest is None:
        if window.engine.problem:
            raise SystemExit(window.engine.problem)
        spin(0.01)


def memory_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def measure(name: str, window: MainWindow, seconds: float) -> None:
    pipeline = window.engine.pipeline
    assert pipeline is not None
    spin(2)
    window.status.recent.clear()
    start = np.array([time.perf_counter(), time.process_time(), pipeline.frame_count])
    delays_ms: list[float] = []
    for _ in range(round(seconds)):
        spin(1)
        delays_ms += [shown.delay_ms for shown in window.status.recent]
        window.status.recent.clear()
    wall_s, cpu_s, frames = (time.perf_counter(), time.process_time(), pipeline.frame_count) - start
    delay = "{:.1f} / {:.1f}".format(*np.percentile(delays_ms, (50, 95))) if delays_ms else "-"
    print(
        f"{name:<14}{cpu_s / wall_s:>6.0%}{frames / wall_s:>7.1f}{memory_mb():>7.0f}{delay:>18}",
        flush=True,
    )


def switch_many_times(window: MainWindow, count: int) -> None:
    modes = itertools.cycle(window.engine.modes)
    print("\nswitches    MB  threads")
    for done in range(1, count + 1):
        window.commands.modes.choose(next(modes))
        window.commands.sources.open("demo" if done % 2 else "0")
        await_frame(window)
        spin(0.02)
        if done % 50 == 0:
            spin(0.5)
            threads = len(list(Path("/proc/self/task").iterdir()))
            print(f"{done:>8}{memory_mb():>6.0f}{threads:>9}", flush=True)


def explore(window: MainWindow, folder: Path, hours: float) -> None:
    """Open a session of the demo's rows over and over, and pan across it."""
    track("demo", record=(session := folder / "long"))
    heading, *rows = (session / "results.csv").read_text().splitlines()
    clocks = [heading.split(",").index(name) for name in ("frame", "timestamp", "video_ms")]
    with (session / "results.csv").open("w") as file:
        print(heading, file=file)
        cycle = itertools.cycle([row.split(",") for row in rows])
        for index, cells in zip(range(round(hours * 3600 * FPS)), cycle, strict=False):
            values = index + 1, round(index / FPS, 6), index * 1000 // FPS
            for position, value in zip(clocks, values, strict=True):
                cells[position] = str(value)
            print(",".join(cells), file=file)
    plots, began_s, cpu_s = window.centre.plots, time.perf_counter(), time.process_time()
    window.commands.sources.open(session)
    while len(plots.views) == 0:
        spin(0.05)
    took_s, cpu_s = time.perf_counter() - began_s, time.process_time() - cpu_s
    print(f"{hours:g} hours open in {took_s:.1f} s, with {cpu_s:.1f} s of CPU time")
    spin(5)  # For the episodes.
    plots.zoom(1.1)
    cpu_s = time.thread_time()
    for _ in range(20):
        plots.views[0].translateBy(x=hours)
        QApplication.processEvents()
    print(f"a step of a pan takes {50 * (time.thread_time() - cpu_s):.0f} ms")


def run(folder: Path, camera: JpegCamera, seconds: float, switches: int, hours: float) -> None:
    preferences = Preferences(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    preferences.sessions_folder.set(str(folder))
    window = MainWindow(preferences)
    window.show()
    window.start("0", None, None)
    await_frame(window)
    gc.freeze()
    commands = window.commands
    print(f"{window.width()} × {window.height()} window, load average {os.getloadavg()[0]:.1f}")
    print("state            CPU    fps     MB  delay ms, 50/95%")
    measure("one face", window, seconds)
    for name, change in (
        ("distance map", commands.modes.flip.trigger),
        ("comparing two", commands.modes.compare.trigger),
        ("recording", commands.recording.record.trigger),
        ("hidden", lambda: window.setVisible(window.isHidden())),
    ):
        change()
        measure(name, window, seconds)
        change()
    camera.scene = camera.without_face
    measure("no face", window, seconds)
    camera.scene = camera.with_face
    print(f"of each, the camera's decoding is about {camera.decoding_share():.0%}")
    switch_many_times(window, switches)
    if hours:
        explore(window, folder, hours)
    window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=15, help="for each state")
    parser.add_argument("--switches", type=int, default=300, help="of both mode and source")
    parser.add_argument("--hours", type=float, default=0, help="of a session to open")
    options = parser.parse_args()
    app = QApplication(["window_load"])
    camera, device = JpegCamera(), Device(0, "Stand-in", "", "", cv2.CAP_V4L2)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("cv2.VideoCapture", lambda *_: camera),
        mock.patch("tracker.sources.devices.list_cameras", lambda _: [device]),
    ):
        run(Path(folder), camera, options.seconds, options.switches, options.hours)
    app.quit()


if __name__ == "__main__":
    main()
