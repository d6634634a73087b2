"""`tracker.learn`: from a source to the papers' AAM of its face, in one call."""

import math
import warnings
from contextlib import closing
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.pipeline.opening import open_source
from tracker.pipeline.read_ahead import read_ahead
from tracker.pipeline.trackers import Trackers
from tracker.progress import Progress, progress_bar
from tracker.sources.source import Source
from tracker.tracking.people.hindsight import join
from tracker.tracking.tracker import Tracker
from tracker.training.personal import FaceCollector, PersonalModels, model_paths

ENDLESS_SOURCE_S = 10.0
"""How much of a camera or the demo is used, unless a stretch is given."""
BYSTANDERS = "a second person showed; only the face that showed most was learned"


def learn(
    source: int | str | Path | Source,
    out: Path | str | None = None,
    *,
    between_s: tuple[float, float] | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> PersonalModels:
    """Learn the papers' AAM of the one face in a source, for `Tracker(model=...)`.

    Nothing is written unless `out` names a folder, which gets `MODE.npz` for every mode.

    >>> from tracker import Tracker
    >>> me = learn("demo", between_s=(0, 4))
    >>> Tracker("distance-map", model=me).mode
    'distance-map'
    """
    if out is not None:
        model_paths(Path(out), overwrite)
    opened = source if isinstance(source, Source) else open_source(source)
    with progress_bar(opened.name, shown=progress) as show:
        collector = collect(opened, between_s, show)
    models = collector.models()
    for warning in opened.warnings + [BYSTANDERS] * collector.has_bystanders:
        warnings.warn(warning, stacklevel=2)
    if out is not None:
        models.save(out, overwrite=overwrite)
    return models


def collect(
    source: Source,
    between_s: tuple[float, float] | None = None,
    progress: Progress = lambda done, total: None,
) -> FaceCollector:
    """Track a stretch of a source with the general model. `progress` may raise `Cancelled`."""
    is_endless = source.live or source.loop
    start_s, end_s = between_s or (0, ENDLESS_SOURCE_S if is_endless else math.inf)
    if not 0 <= start_s <= end_s or (is_endless and end_s == math.inf):
        raise AamtrackError(f"cannot learn from {start_s:g} s to {end_s:g} s of {source.name}")
    trackers, collector = Trackers(Tracker(max_faces=2), None), FaceCollector()
    with closing(read_ahead(source)) as frames:
        for frame in filter(None, frames):
            if frame.timestamp_s > end_s:
                break
            if frame.timestamp_s >= start_s:
                if frame.cut:
                    trackers.main.cut()
                collector.write(trackers.fit(frame, marker=0))
            if is_endless:
                progress(round(frame.timestamp_s), round(end_s))
            else:
                progress(frame.index, max(source.frame_count or 0, frame.index + 1))
    if not collector.frame_count:
        raise AamtrackError(f"{source.name} has no frame from {start_s:g} s on")
    collector.merge(join(trackers.main.pieces()))  # Each cut or photograph gives a new id.
    return collector
