"""A batch job: one source tracked from start to end into its outputs."""

import math
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tracker.errors import AamtrackError
from tracker.pipeline.loop import Pipeline
from tracker.pipeline.opening import open_source
from tracker.pipeline.tally import Tally
from tracker.pipeline.trackers import RestingStretch
from tracker.progress import Progress
from tracker.results.result import Result, Sink
from tracker.sessions.csv_writer import CsvWriter, OpenFaceWriter
from tracker.sessions.disk_sink import DiskSink
from tracker.sessions.drafts import is_pipe_or_device
from tracker.sessions.recorder import Recorder
from tracker.sessions.relabelling import FinalIds
from tracker.settings import Settings
from tracker.sources.source import Source
from tracker.streams import Tuning, open_stream

if TYPE_CHECKING:
    from tracker import Tracker


@dataclass(eq=False)
class Job:
    """Keeps its errors instead of raising them, so that a batch goes on past a bad file.

    While one thread is in `run`, any other may read the counts and call `stop`.
    """

    name: str | Path
    csv: Path | None = None
    record: Path | None = None
    video: bool = True
    urls: Sequence[str] = ()
    tuning: Tuning | None = None
    """For the streams alone."""
    max_frames: int | None = None
    overwrite: bool = False
    make_folder: bool = False
    """For the CSV file, if it is not there."""
    spaced: bool = False
    """OpenFace's space after each comma of the CSV file."""
    openface: bool = False
    """In place of our columns, OpenFace's, with a file for each person."""
    hindsight: bool = True
    """Unless it is a camera, merge tracklets offline, and drop false detections."""
    people: int | None = None
    """The number of ids that merging must leave."""
    settings: Settings = field(default_factory=Settings)
    source: Source | None = None
    """By default `name` is opened."""
    sinks: Sequence[Sink] = ()
    """Any further ones. They get the ids as they were reported."""
    progress: Progress | None = None

    files: list[DiskSink] = field(default_factory=list, init=False)
    errors: list[AamtrackError] = field(default_factory=list, init=False)
    warnings: list[str] = field(default_factory=list, init=False)
    is_done: bool = field(default=False, init=False)
    """The source was tracked to its end, or a camera until it was stopped, and nothing was lost."""
    final_ids: FinalIds = field(default_factory=FinalIds, init=False)
    tally: Tally = field(default_factory=Tally, init=False)
    frame_count: int = field(default=0, init=False)
    frames_with_face: int = field(default=0, init=False)
    dropped: int = field(default=0, init=False)
    _stopped: bool = field(default=False, init=False)

    @property
    def expected_frames(self) -> int:
        stated = (self.source and self.source.frame_count) or 0
        return max(self.frame_count, min(stated, self.max_frames or stated))

    @property
    def partials(self) -> list[Path]:
        return [file.partial for file in self.files if file.partial]

    @property
    def people_found(self) -> int:
        """By hindsight."""
        return len(set(self.final_ids.new.values()) - {None})

    def open(self, open_named: Callable[[Any], Source] = open_source) -> None:
        """Optional before `run`, to know the number of frames."""
        with self._keeping_errors():
            self.source = open_named(self.name)

    def run(self) -> None:
        """Returns once the files are closed."""
        if self.source is None and not self.errors:
            self.open()
        if (source := self.source) is None or self._stopped:
            return
        with self._keeping_errors():
            self._track(source)
        for file in self.files:
            with self._keeping_errors():
                file.finished.result()
            if file.lost_pictures:
                lack = f"{file.path} lacks {file.lost_pictures} pictures: the disk fell behind"
                self.errors.append(AamtrackError(lack))
            if isinstance(file, OpenFaceWriter) and (others := file.paths[1:]):
                self._warn([f"the other people are in {', '.join(map(str, others))}"])
        self.is_done &= not self.errors

    def stop(self) -> None:
        """What was written of a source other than a camera is kept as partial."""
        self._stopped = True
        if self.source is not None:
            self.source.stop()

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except AamtrackError as error:
            self.errors.append(error)
        except Exception as error:
            traceback.print_exception(error)
            self.errors.append(AamtrackError(f"internal error: {error!r}"))

    def _track(self, source: Source) -> None:
        from tracker import Tracker  # Imported late, as the window opens before numba has loaded.

        tracker = Tracker.of(self.settings)
        self._check_people(source)
        rest = RestingStretch(*self.settings.rest_s) if self.settings.rest_s else None
        with closing(Pipeline(tracker, rest=rest, on_result=self._count)) as pipeline:
            self._attach_outputs(pipeline)
            has_hindsight = self.hindsight and not source.live
            if rest and not source.live:
                self._learn_rest(rest, source, tracker, with_hindsight=has_hindsight)
                if self._stopped:
                    return
                _check_rest(rest)
            if source.live:
                tracker.warm_up()  # Compiling in mid-run would drop frames.
            elif self.urls:
                source.in_real_time()  # As receivers expect.
            at_end = partial(self._merge_ids, tracker) if has_hindsight else None
            self.is_done = pipeline.run(
                source, self.max_frames, must_finish=not source.live, at_end=at_end
            )
            self.warnings += [warning for warning in source.warnings if warning != source.damage]
            self.warnings += [stream.error for stream in pipeline.streams if stream.error]
            self._warn(self.tally.unfollowed(tracker.max_faces) + self.tally.rescued())
            if rest and not rest.is_empty:
                self._warn(self.tally.without_rest(self.final_ids))
            if source.damage:
                raise AamtrackError(source.damage)
            if rest:
                _check_rest(rest)

    def _check_people(self, source: Source) -> None:
        if self.people is None:
            return
        if source.live or not self.hindsight:
            lack = "a camera has none" if source.live else "that is turned off"
            raise AamtrackError(f"a number of people needs hindsight, and {lack}")
        if self._has_pipe:
            raise AamtrackError(f"a number of people needs a file to write again, not {self.csv}")

    @property
    def _has_pipe(self) -> bool:
        return self.csv is not None and is_pipe_or_device(self.csv)

    def _attach_outputs(self, pipeline: Pipeline) -> None:
        if self.csv is not None:
            writer = (OpenFaceWriter if self.openface else CsvWriter)(
                self.csv, overwrite=self.overwrite, make_folder=self.make_folder, spaced=self.spaced
            )
            self._attach(pipeline, writer)
        if self.record is not None:
            self._attach(pipeline, Recorder(self.record, video=self.video))
        for sink in chain(self.sinks, (open_stream(url, self.tuning) for url in self.urls)):
            pipeline.attach(sink)

    def _merge_ids(self, tracker: Tracker) -> None:
        self.final_ids, forced = self.tally.merge_ids(tracker, self.people)
        self._warn(self.tally.forced(forced, self.people))
        self.frames_with_face -= self.tally.frames_emptied_by(self.final_ids)
        for file in self.files:
            file.final_ids = self.final_ids
        if self.people and self.people_found < self.people:
            self._warn([f"only {self.people_found} of {self.people} people were found"])
        if self._has_pipe and self.final_ids.changes_rows:
            self.warnings.append(f"{self.csv} is not a file, so it got the ids without hindsight")

    def _warn(self, lines: list[str]) -> None:
        self.warnings += [f"{self.name}: {line}" for line in lines]

    def _learn_rest(
        self, rest: RestingStretch, source: Source, tracker: Tracker, *, with_hindsight: bool
    ) -> None:
        """A first pass, so that the zero also holds for what comes before the stretch.

        Only a whole pass tells which ids are one person's, and so share a zero.
        """
        least_frames = (self.max_frames or math.inf) if with_hindsight else 0
        tally = Tally()

        def leave_after_it(result: Result) -> None:
            tally.add(result)
            if result.frame.timestamp_s >= rest.end_s and first_pass.frame_count >= least_frames:
                raise _StopPass

        first_pass = Pipeline(tracker, rest=rest, on_result=leave_after_it)
        with suppress(_StopPass):
            first_pass.run(source)
        if with_hindsight:
            rest.join(tally.merge_ids(tracker, self.people)[0].new)
        rest.is_complete = True

    def _attach(self, pipeline: Pipeline, file: DiskSink) -> None:
        self.files.append(file)
        pipeline.attach(file)

    def _count(self, result: Result) -> None:
        self.frame_count += 1
        self.frames_with_face += bool(result.faces)
        self.dropped += result.frame.dropped
        # A camera has its zero only from the end of the stretch on.
        rest_s, is_live = self.settings.rest_s, self.source and self.source.live
        is_early = rest_s and is_live and result.frame.timestamp_s <= rest_s[1]
        self.tally.add(result, needs_rest=bool(rest_s and not is_early))
        if self.progress:
            self.progress(self.frame_count, self.expected_frames)
        if self.files and not self.urls and all(file.closed for file in self.files):
            self.stop()  # Every output has failed.


class _StopPass(Exception):
    pass


def _check_rest(rest: RestingStretch) -> None:
    if rest.is_empty:
        raise AamtrackError(f"no face was seen at rest, from {rest.start_s:g} to {rest.end_s:g} s")
