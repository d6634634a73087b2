"""The thread that loads the tracker, then tracks or replays the source on show."""

import queue
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from tracker.errors import AamtrackError
from tracker.gui.replay_data import ReplayData
from tracker.gui.tasks import Worker, explain
from tracker.gui.view import surface
from tracker.pipeline import Pipeline
from tracker.results.result import Result
from tracker.sessions.replay import SessionSource
from tracker.settings import Settings
from tracker.sources.source import Source, Status

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.aam.features.modes import Mode

CLOSE_WAIT_S = 1.0


class Engine(QObject):
    """Use it from the GUI thread, where its signals also arrive."""

    ready = pyqtSignal()
    """`pipeline` and `modes` have been loaded."""
    source_changed = pyqtSignal()
    advanced = pyqtSignal()
    """`latest` is new. Results that come faster than they are shown share one signal."""
    failed = pyqtSignal(str)

    _loaded = pyqtSignal(object)
    _published = pyqtSignal()
    _source_failed = pyqtSignal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.pipeline: Pipeline | None = None
        self.modes: dict[str, Mode] = {}
        self.source: Source | None = None
        self.session: Path | None = None
        """The folder of the session on show, if the source is a replay."""
        self.problem = ""
        """Why nothing is running, after the source or the tracker failed."""
        self._latest: tuple[Source | None, Result | None, ReplayData | None] = (None, None, None)
        self._announced = False
        self._tasks: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._waiting: Callable[[], object] | None = None
        self._running: Source | None = None
        self._worker: Worker | None = None
        self._loaded.connect(self._take_pipeline)
        self._published.connect(self._announce)
        self._source_failed.connect(self._fail)

    def start(self, choices: Sequence[Settings]) -> None:
        """Load the first of these settings that works."""
        self._worker = Worker("tracking", lambda: self._work(choices))
        self._worker.start()

    def track(self, source: Source) -> None:
        """Returns at once; the source before it is released first, on the engine's thread."""
        self._show(source, None, partial(self._run, source, partial(self._track, source)))

    def replay(self, folder: Path) -> None:
        source = SessionSource(folder, for_viewing=True).in_real_time(hold=True)
        self._show(source, folder, partial(self._run, source, partial(self._replay, source)))

    def release(self) -> threading.Event:
        """Show nothing. The event is set once the files of what was on show are closed."""
        released = threading.Event()
        self._show(None, None, released.set)
        return released

    def close(self) -> None:
        self.blockSignals(True)
        self.release()
        self._tasks.put(None)
        if self.pipeline is not None and self._worker is not None:
            self._worker.join(CLOSE_WAIT_S)
            self.pipeline.close()

    @property
    def latest(self) -> Result | None:
        source, result, _ = self._latest
        return result if source is self.source else None

    @property
    def recorded(self) -> ReplayData | None:
        """Of the replay on show, from its first frame on."""
        source, _, recorded = self._latest
        return recorded if source is self.source else None

    @property
    def is_tracking(self) -> bool:
        return self.source is not None and self.session is None

    @property
    def status(self) -> Status:
        if self.problem:
            return Status("lost", self.problem)
        if self.pipeline is None:
            return Status("opening", "Preparing the tracker.\nThe first start compiles it.")
        if self.source is None:
            return Status("lost", "Choose a source, or drop a video, image or session here.")
        return self.source.status

    def title_of(self, mode: str) -> str:
        return self.modes[mode].title if mode in self.modes else mode

    def _show(
        self, source: Source | None, session: Path | None, task: Callable[[], object]
    ) -> None:
        if self.source is not None:
            self.source.stop()
        self.source, self.session, self._latest = source, session, (None, None, None)
        if self.pipeline is None and source is not None:
            self._waiting = task
        else:
            self.problem, self._waiting = self.problem if self.pipeline is None else "", None
            self._tasks.put(task)
        self.source_changed.emit()

    def _take_pipeline(self, pipeline: Pipeline) -> None:
        from tracker.aam.features.modes import MODES

        self.pipeline, self.modes = pipeline, MODES
        self.ready.emit()
        if self._waiting is not None:  # After `ready`, so settings apply from the first frame.
            self._tasks.put(self._waiting)

    def _announce(self) -> None:
        self._announced = False
        self.advanced.emit()

    def _fail(self, source: Source | None, message: str) -> None:
        if source is None or source is self.source:
            self.problem = message
        else:
            self.failed.emit(message)

    # On the engine's thread

    def _work(self, choices: Sequence[Settings]) -> None:
        try:
            pipeline = Pipeline(
                self._load_tracker(choices),
                on_result=self._publish,
                on_error=lambda error: self.failed.emit(str(error)),
            )
        except Exception as error:
            self._source_failed.emit(None, explain(error))
            return
        self._loaded.emit(pipeline)
        while (task := self._tasks.get()) is not None:
            task()

    def _load_tracker(self, choices: Sequence[Settings]) -> Tracker:
        for choice in choices:
            try:
                return warm_tracker(choice)
            except AamtrackError as error:
                self.failed.emit(str(error))
        return warm_tracker()

    def _run(self, source: Source, read: Callable[[], None]) -> None:
        if not source.stopped.is_set():
            self._running = source
            try:
                read()
            except Exception as error:
                self._source_failed.emit(source, explain(error))

    def _track(self, source: Source) -> None:
        assert self.pipeline is not None
        self.pipeline.run(source)

    def _replay(self, source: SessionSource) -> None:
        assert self.pipeline is not None
        recorded = None
        for result in self.pipeline.replay(source):
            assert source.replay is not None
            recorded = recorded or ReplayData(source.replay)
            self._publish(result, recorded)

    def _publish(self, result: Result, recorded: ReplayData | None = None) -> None:
        self._latest = self._running, result, recorded
        if not self._announced:
            self._announced = True
            self._published.emit()


def warm_tracker(settings: Settings | None = None) -> Tracker:
    """Slow: this is where numba is imported and compiles."""
    from tracker import Tracker
    from tracker.tracking.warm_up import compile_on_other_cores

    compile_on_other_cores()
    tracker = Tracker.of(settings or Settings())
    surface.warm_up()
    tracker.warm_up()
    return tracker
