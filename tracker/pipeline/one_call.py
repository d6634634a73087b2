"""`tracker.track`: from a source to a session in one call."""

import warnings
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path

from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.model_file import Model
from tracker.errors import AamtrackError
from tracker.pipeline.jobs import Job
from tracker.pipeline.opening import open_source
from tracker.progress import progress_bar
from tracker.sessions.recorder import Collector
from tracker.sessions.session import Session
from tracker.settings import Settings
from tracker.sources.source import Source


def track(
    source: int | str | Path | Source,
    *,
    people: int | None = None,
    max_faces: int | None = None,
    max_frames: int | None = None,
    mode: str = DEFAULT_MODE,
    model: Path | str | Mapping[str, Model] | None = None,
    steadiness: float = 1.0,
    fov_deg: float | None = None,
    rest_s: tuple[float, float] | None = None,
    hindsight: bool = True,
    csv: Path | str | None = None,
    record: Path | str | None = None,
    progress: bool = False,
) -> Session:
    """Track a whole source, and give what `read_session` would give for its recording.

    `people` says how many there are, and gives that many series. Nothing is written but `csv` and
    `record`. A damaged source gives what could be read, with `is_partial` set and a warning.

    >>> session = track("demo", max_frames=3)
    >>> session.frame.tolist(), session.pose.shape
    ([1, 2, 3], (3, 6))
    """
    if not (max_frames is None or (isinstance(max_frames, Integral) and max_frames >= 1)):
        raise AamtrackError(f"max_frames must be 1 or more, not {max_frames!r}")
    path = Path(model) if isinstance(model, str) else model
    settings = Settings(
        mode=mode, model=path, steadiness=steadiness, fov_deg=fov_deg, rest_s=rest_s
    ).with_faces(people, max_faces)
    opened = source if isinstance(source, Source) else open_source(source)
    if (opened.live or opened.loop) and max_frames is None:
        raise AamtrackError(f"{opened.name} never ends, so give max_frames")
    collector = Collector()
    job = Job(
        opened.name,
        None if csv is None else Path(csv),
        None if record is None else Path(record),
        max_frames=max_frames,
        people=people,
        hindsight=hindsight,
        settings=settings,
        source=opened,
        sinks=[collector],
    )
    with progress_bar(opened.name, shown=progress) as show:
        if progress:
            job.progress = show
        job.run()
        show(job.frame_count, job.frame_count)
    failures = [error for error in job.errors if str(error) != opened.damage]
    if failures or not collector.frame_count:
        raise (failures or job.errors or [AamtrackError(f"{opened.name} gave no frame")])[0]
    session = collector.session(job.final_ids, is_partial=not job.is_done)
    session.warnings += [*map(str, job.errors), *job.warnings]
    for warning in session.warnings:
        warnings.warn(warning, stacklevel=2)
    return session
