"""One source tracked from start to end, with nobody watching."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from tracker.errors import AamtrackError
from tracker.pipeline.loop import Pipeline
from tracker.results.result import Result
from tracker.sessions.files import same_path, writing
from tracker.sources.playback import Playback
from tracker.sources.source import Source

if TYPE_CHECKING:
    from tracker import Tracker


@dataclass
class Job:
    """Keeps its error instead of raising it, so that a batch goes on past a bad file."""

    name: str
    csv: Path | None
    record: Path | None
    video: bool = True
    urls: Sequence[str] = ()
    max_frames: int | None = None
    overwrite: bool = False

    source: Source | None = field(default=None, init=False)
    error: AamtrackError | None = field(default=None, init=False)
    warnings: list[str] = field(default_factory=list, init=False)
    frame_count: int = field(default=0, init=False)
    frames_with_face: int = field(default=0, init=False)
    dropped: int = field(default=0, init=False)

    @property
    def expected_frames(self) -> int:
        stated = (self.source and self.source.frame_count) or 0
        return max(self.frame_count, min(stated, self.max_frames or stated))

    def open(self, open_named: Callable[[str], Source]) -> None:
        try:
            self.source = open_named(self.name)
        except AamtrackError as error:
            self.error = error
            return
        if self.urls and self.source.kind != "camera":
            self.source = Playback(self.source)  # Receivers expect real time.

    def run(self, new_tracker: Callable[[], Tracker]) -> None:
        if self.source is None or self.source.stopped.is_set():
            return
        try:
            with closing(Pipeline(new_tracker(), on_result=self._count)) as pipeline:
                self._track(pipeline, self.source)
        except AamtrackError as error:
            self.error = error

    def stop(self) -> None:
        if self.source is not None:
            self.source.stop()

    def _track(self, pipeline: Pipeline, source: Source) -> None:
        if self.csv is not None:
            pipeline.start_csv(self.csv, overwrite=self.overwrite)
        if self.record is not None:
            pipeline.start_recording(self.record, video=self.video, source_name=source.name)
        for url in self.urls:
            pipeline.add_stream(url)
        if source.kind == "camera":
            pipeline.tracker.warm_up()  # Compiling in mid-run would drop frames.
        pipeline.run(source, self.max_frames)
        self.warnings = source.warnings + [s.error for s in pipeline.streams if s.error]

    def _count(self, result: Result) -> None:
        self.frame_count += 1
        self.frames_with_face += bool(result.faces)
        self.dropped += result.frame.dropped


def output_paths(
    names: Sequence[str], csv: Path | None, record: Path | None
) -> Iterator[tuple[str, Path | None, Path | None]]:
    """Each source with its CSV file and its session folder.

    With several sources both paths are folders, and the outputs are named after the sources.
    """
    several = len(names) > 1
    with writing(csv or Path()):
        if csv is not None and several:
            if csv.suffix.lower() == ".csv" or csv.is_file():
                raise AamtrackError(f"with several sources --csv names a folder, not {csv}")
            csv.mkdir(parents=True, exist_ok=True)
        csv_is_folder = csv is not None and csv.is_dir()
    taken: set[str] = set()
    for name in names:
        stem = Path(name).stem or Path(name).resolve().name
        choices = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        stem = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(stem.casefold())
        csv_file = csv / f"{stem}.csv" if csv and (several or csv_is_folder) else csv
        if csv_file is not None and same_path(csv_file, Path(name)):
            raise AamtrackError(f"cannot write {csv_file}: it is the source")
        yield name, csv_file, record / stem if record and several else record
