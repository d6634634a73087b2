"""Runs tracking jobs side by side, while the main thread reports and listens for Ctrl-C."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from tracker import Tracker
from tracker.cli.console import progress_bar, say
from tracker.pipeline.jobs import Job
from tracker.sources.camera import CameraSource
from tracker.sources.source import Source

POLL_S = 0.2
CLOSING_S = 3.0
INTERRUPTED = 130


def run_jobs(
    jobs: list[Job],
    open_named: Callable[[str], Source],
    new_tracker: Callable[[], Tracker],
    workers: int,
) -> int:
    """The exit status."""
    for job in jobs:
        job.open(open_named)
    cameras = [job.source for job in jobs if isinstance(job.source, CameraSource)]
    interrupted = False
    # A camera never ends, so nothing may wait for its turn behind one.
    with ThreadPoolExecutor(workers + len(cameras)) as pool:
        futures: set[Future[None]] = set()
        try:
            futures.update(pool.submit(job.run, new_tracker) for job in jobs)
            _watch(futures, jobs, cameras)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            _stop(futures, jobs)
    _report(jobs)
    if any(job.error for job in jobs):
        return 1
    # Ctrl-C is how a camera's run is meant to end.
    return INTERRUPTED if interrupted and len(cameras) < len(jobs) else 0


def _watch(running: set[Future[None]], jobs: list[Job], cameras: list[CameraSource]) -> None:
    states = {camera: camera.status.state for camera in cameras}
    description = jobs[0].name if len(jobs) == 1 else f"{len(jobs)} sources"
    with progress_bar(description, shown=not cameras) as progress:
        while running:
            finished, running = wait(running, POLL_S)
            for future in finished:
                future.result()
            progress(sum(job.frame_count for job in jobs), sum(job.expected_frames for job in jobs))
            for camera, before in states.items():
                states[camera], message = camera.status
                if states[camera] != before:
                    say(message or f"Tracking {camera.name}; Ctrl-C stops")


def _stop(futures: set[Future[None]], jobs: list[Job]) -> None:
    """For a while, another Ctrl-C does not keep the files from being closed."""
    deadline_s = time.monotonic() + CLOSING_S
    while True:
        with suppress(KeyboardInterrupt):
            for job in jobs:
                job.stop()
            wait(futures, max(deadline_s - time.monotonic(), 0))
            return


def _report(jobs: list[Job]) -> None:
    for job in jobs:
        if job.source is None or job.frame_count == 0:
            continue
        summary = f"{job.name}: {job.frame_count} frames, {job.frames_with_face} with a face"
        if isinstance(camera := job.source, CameraSource):
            summary += f", {job.dropped} dropped; {camera.name} was asked for {camera.requested}"
            summary += f" and gave {camera.delivered}"
        say(summary)
        for warning in job.warnings:
            say(f"warning: {warning}")
    failed = [job for job in jobs if job.error]
    if failed and len(jobs) > 1:
        say(f"{len(failed)} of {len(jobs)} sources failed:")
    for job in failed:
        named = len(jobs) == 1 or job.name in str(job.error)
        say(f"error: {job.error}" if named else f"error: {job.name}: {job.error}")
