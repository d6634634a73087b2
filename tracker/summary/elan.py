"""Episodes as an ELAN annotation file, linked to their video."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pympi import Elan

from tracker.errors import AamtrackError
from tracker.sessions import kinds
from tracker.sessions.analysis.episodes import KINDS, Episode
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.drafts import whole_or_absent, writing
from tracker.sessions.header import VIDEO_FILE
from tracker.sources.folders import VIDEO_SUFFIXES

_MIME_TYPES = {".mp4": "video/mp4", ".mov": "video/quicktime", ".mpg": "video/mpeg"}


class Media(NamedTuple):
    path: Path
    start_s: float = 0.0
    """The timestamp at which it begins."""


class MediaFinder:
    """Lists each folder once, however many sources a study has."""

    def __init__(self, folder: Path | None) -> None:
        if folder and not folder.is_dir():
            raise AamtrackError(f"there is no folder {folder}")
        self._given = _by_name(folder.rglob("*") if folder else ())
        self._beside = cache(lambda parent: _by_name(parent.glob("*")))

    def find(self, name: str, recording: Recording) -> Media | None:
        """The video that was tracked, in the folder or beside the results; or a session's own."""
        path, header = Path(recording.path).absolute(), recording.header
        for videos in self._given, self._beside(path.parent):
            if header:  # A camera's session may have an export of its name, on another clock.
                named = [v for v in videos.get(header.source, ()) if v.name == header.source]
            else:
                named = videos.get(path.stem, [])
            if len(named) > 1:  # Such as day1/cam.mp4 and day2/cam.mp4.
                named = [v for v in named if v.with_suffix("").as_posix().endswith(f"/{name}")]
            if len(named) == 1:
                return Media(named[0])
        if header and (path / VIDEO_FILE).is_file():
            start_s = recording["timestamp"][0] - recording["video_ms"][0] / 1000
            return Media(path / VIDEO_FILE, start_s)
        return None


def write_elan(
    episodes: Iterable[Episode], media: Media | None, path: Path, overwrite: bool
) -> None:
    """A tier for each person and kind that has an episode."""
    document = Elan.Eaf(author=kinds.TITLE)
    document.remove_tier("default")
    document.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    if media:
        _link(document, media.path.resolve(), path.resolve().parent)
    origin_s = media.start_s if media else 0

    def tier_of(episode: Episode) -> tuple[int, int]:
        face_id = -1 if math.isnan(episode.face_id) else int(episode.face_id)
        return face_id, KINDS.index(episode.kind)

    for (face_id, kind), own in groupby(sorted(episodes, key=tier_of), tier_of):
        person, end_ms = f"id{face_id}" if face_id >= 0 else "nobody", 0
        document.add_tier(tier := f"{KINDS[kind]}@{person}", part=person, ann="aamtrack")
        for episode in own:  # ELAN takes no overlap within a tier, and no empty annotation.
            start_ms = max(round(1000 * (episode.start_s - origin_s)), end_ms)
            end_ms = max(round(1000 * (episode.end_s - origin_s)), start_ms + 1)
            value = episode.kind if math.isnan(episode.peak) else f"{episode.peak:.2f}"
            document.add_annotation(tier, start_ms, end_ms, value)
    document.properties = [("lastUsedAnnotationId", document.maxaid)]
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with whole_or_absent(path, kinds.ELAN, overwrite) as draft:
        draft.write_bytes(kinds.ELAN_START + Elan.to_string(document, encoding="utf-8"))


def _link(document: Elan.Eaf, video: Path, folder: Path) -> None:
    """ELAN's own URLs are not percent-encoded."""
    relative = None
    with suppress(ValueError):  # It is on another drive.
        relative = Path(os.path.relpath(video, folder)).as_posix()
        relative = relative if relative.startswith("../") else f"./{relative}"
    mime_type = _MIME_TYPES.get(video.suffix.lower(), "video/*")
    document.add_linked_file(unquote(video.as_uri()), relative, mime_type)


def _by_name(paths: Iterable[Path]) -> dict[str, list[Path]]:
    """The videos among them, under their names with the ending and without."""
    videos = defaultdict(list)
    for path in paths:
        if path.suffix.lower() in VIDEO_SUFFIXES:
            for name in path.name, path.stem:
                videos[name].append(path.absolute())
    return videos
