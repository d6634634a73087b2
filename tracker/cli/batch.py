"""Runs tracking jobs side by side, while the main thread reports and listens for Ctrl-C."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from tracker.cli.runtime import say
from tracker.pipeline.jobs import Job
from tracker.progress import progress_bar
from tracker.sessions.drafts import kept_in
from tracker.sources.camera import CameraSource
from tracker.sources.devices import notice_changes
from tracker.sources.source import Source

POLL_S = 0.2
CLOSING_S = 3.0
INTERRUPTED = 130


def run_jobs(jobs: list[Job], open_named: Callable[[str], Source], workers: int) -> int:
    """The exit status."""
    for job in jobs:
        job.open(open_named)
    live = [job for job in jobs if job.source and job.source.live]
    # A camera never ends, so nothing may wait for its turn behind one, nor it behind a file.
    with ThreadPoolExecutor(workers + len(live)) as pool:
        futures: set[Future[None]] = set()
        try:
            in_turn = sorted(jobs, key=lambda job: job not in live)
            futures.update(pool.submit(job.run) for job in in_turn)
            _watch(futures, jobs)
        except KeyboardInterrupt:
            pass
        finally:
            _stop(futures, jobs)
    _report(jobs)
    if any(job.errors for job in jobs):
        return 1
    return 0 if all(job.is_done for job in jobs) else INTERRUPTED


def _watch(running: set[Future[None]], jobs: list[Job]) -> None:
    """Show progress. A camera never ends, so its failures are reported at once."""
    live = [(job, job.source) for job in jobs if job.source and job.source.live]
    states = {camera: camera.status.state for _, camera in live}
    failed_files = set()
    description = str(jobs[0].name) if len(jobs) == 1 else f"{len(jobs)} sources"
    with progress_bar(description, shown=False if live else None) as progress:
        while running := wait(running, POLL_S).not_done:
            progress(sum(job.frame_count for job in jobs), sum(job.expected_frames for job in jobs))
            notice_changes()
            for job, camera in live:
                before, (states[camera], message) = states[camera], camera.status
                if states[camera] != before:
                    say(message or f"Tracking {camera.name}; Ctrl-C stops")
                for file in job.files:
                    if file.has_failed and file not in failed_files:
                        failed_files.add(file)
                        say(f"warning: {file.path} can no longer be written")


def _stop(futures: set[Future[None]], jobs: list[Job]) -> None:
    """Waits for the files to be closed. For a while, another Ctrl-C does not prevent that."""
    deadline_s = time.monotonic() + CLOSING_S
    while True:
        try:
            for job in jobs:
                job.stop()
            if wait(futures, CLOSING_S).not_done:
                say("still closing; Ctrl-C again gives up, and leaves the files partial")
            while wait(futures, POLL_S).not_done:  # Windows cannot interrupt an endless wait.
                pass
            return
        except KeyboardInterrupt:
            if time.monotonic() > deadline_s:
                os._exit(INTERRUPTED)  # Python would wait for the thread that hangs.


def _report(jobs: list[Job]) -> None:
    for job in jobs:
        if job.frame_count:
            say(_summary(job))
        for warning in job.warnings:
            say(f"warning: {warning}")
    if undone := [job for job in jobs if not job.is_done]:
        if len(jobs) > 1:
            say(f"{len(undone)} of {len(jobs)} sources are not done:")
        for job in undone:
            for line in _shortfalls(job, name_it=len(jobs) > 1):
                say(line)


def _summary(job: Job) -> str:
    summary = f"{job.name}: {job.frame_count} frames, {job.frames_with_face} with a face"
    if (count := job.people_found) > 1:
        summary += f", {count} people"
    elif not job.final_ids.new and job.tally.face_count > job.frames_with_face:
        summary += f", {job.tally.face_count} faces in all"
    if isinstance(camera := job.source, CameraSource):
        summary += f", {job.dropped} dropped; {camera.name} was asked for {camera.requested}"
        summary += f" and gave {camera.delivered}"
    return summary


def _shortfalls(job: Job, name_it: bool) -> list[str]:
    lines = [
        f"error: {job.name}: {error}"
        if name_it and str(job.name) not in str(error)
        else f"error: {error}"
        for error in job.errors
    ]
    lines = lines or [f"{job.name}: {'interrupted' if job.frame_count else 'not begun'}"]
    # A failed file's error already names its partial file.
    if kept := [str(file.partial) for file in job.files if file.partial and not file.has_failed]:
        lines[0] += f"; {kept_in(' and '.join(kept))}"
    return lines
