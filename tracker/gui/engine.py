"""The thread that loads the tracker, then runs whatever is on show."""

from __future__ import annotations

import queue
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PyQt6.QtCore import QObject, pyqtSignal

from tracker.errors import AamtrackError
from tracker.gui.background import Worker, explain
from tracker.gui.player import Player
from tracker.pipeline import Pipeline
from tracker.results.result import Result
from tracker.sources.source import Source, Status

if TYPE_CHECKING:
    from tracker import Tracker
    from tracker.aam.modes import Mode

Feed = Source | Player
CLOSE_WAIT_S = 1.0


class Engine(QObject):
    """Use it from the GUI thread, where its signals also arrive."""

    ready = pyqtSignal()
    """`pipeline` and `modes` are there."""
    feed_changed = pyqtSignal()
    advanced = pyqtSignal()
    """`latest` is new. Results that come faster than they are shown share one signal."""
    failed = pyqtSignal(str)

    _loaded = pyqtSignal(object)
    _published = pyqtSignal()
    _feed_failed = pyqtSignal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.pipeline: Pipeline | None = None
        self.modes: dict[str, Mode] = {}
        self.feed: Feed | None = None
        self.problem = ""
        """Why nothing is running, after the feed or the tracker failed."""
        self._latest: tuple[Feed, Result] | None = None
        self._announced = False
        self._feeds: queue.SimpleQueue[Feed | None] = queue.SimpleQueue()
        self._running: Feed | None = None
        self._worker: Worker | None = None
        self._loaded.connect(self._take_pipeline)
        self._published.connect(self._announce)
        self._feed_failed.connect(self._give_up)

    def start(self, choices: Sequence[dict[str, Any]]) -> None:
        """Load the first of these `Tracker` arguments that works."""
        self._worker = Worker("tracking", lambda: self._work(choices))
        self._worker.start()

    def play(self, feed: Feed | None) -> None:
        """Returns at once; the feed before it is released first, on the engine's thread."""
        if self.feed is not None:
            self.feed.stop()
        self.feed, self._latest = feed, None
        if self.pipeline is not None:
            self.problem = ""
            self._hand_over_feed()
        self.feed_changed.emit()

    def close(self) -> None:
        self.blockSignals(True)
        self.play(None)
        self._feeds.put(None)
        if self.pipeline is not None and self._worker is not None:
            self._worker.join(CLOSE_WAIT_S)
            self.pipeline.close()

    @property
    def latest(self) -> Result | None:
        latest = self._latest
        return latest[1] if latest is not None and latest[0] is self.feed else None

    @property
    def player(self) -> Player | None:
        return self.feed if isinstance(self.feed, Player) else None

    @property
    def source(self) -> Source | None:
        return self.feed if isinstance(self.feed, Source) else None

    @property
    def status(self) -> Status:
        if self.problem:
            return Status("lost", self.problem)
        if self.pipeline is None:
            return Status("opening", "Preparing the tracker.\nThe first start compiles it.")
        if self.feed is None:
            return Status("lost", "Choose a source, or drop a video, image or session here.")
        return self.feed.status

    def title_of(self, mode: str) -> str:
        return self.modes[mode].title if mode in self.modes else mode

    def _take_pipeline(self, pipeline: Pipeline) -> None:
        from tracker.aam.modes import MODES

        self.pipeline, self.modes = pipeline, MODES
        self.ready.emit()
        self._hand_over_feed()  # Only now, so that the user's settings hold from the first frame.

    def _hand_over_feed(self) -> None:
        if self.feed is not None:
            self._feeds.put(self.feed)

    def _announce(self) -> None:
        self._announced = False
        self.advanced.emit()

    def _give_up(self, feed: Feed | None, message: str) -> None:
        if feed is None or feed is self.feed:
            self.problem = message
        else:  # A recording can fail in its last write, after the next feed was chosen.
            self.failed.emit(message)

    # On the engine's thread

    def _work(self, choices: Sequence[dict[str, Any]]) -> None:
        try:
            pipeline = Pipeline(
                self._first_that_loads(choices),
                on_result=self._publish,
                on_error=lambda error: self.failed.emit(str(error)),
            )
        except Exception as error:
            self._feed_failed.emit(None, explain(error))
            return
        self._loaded.emit(pipeline)
        while (feed := self._feeds.get()) is not None:
            if not feed.stopped.is_set():
                self._run(pipeline, feed)

    def _first_that_loads(self, choices: Sequence[dict[str, Any]]) -> Tracker:
        for choice in choices:
            try:
                return warm_tracker(**choice)
            except AamtrackError as error:
                self.failed.emit(str(error))
        return warm_tracker()

    def _run(self, pipeline: Pipeline, feed: Feed) -> None:
        self._running = feed
        try:
            if isinstance(feed, Player):
                feed.run(self._publish)
            else:
                pipeline.run(feed)
        except Exception as error:
            self._feed_failed.emit(feed, explain(error))

    def _publish(self, result: Result) -> None:
        assert self._running is not None
        self._latest = self._running, result
        if not self._announced:
            self._announced = True
            self._published.emit()


def warm_tracker(mode: str | None = None, model: Path | None = None) -> Tracker:
    """Slow: this is where numba is imported and compiles."""
    from tracker import Tracker

    tracker = Tracker(model=model) if mode is None else Tracker(mode)
    tracker.warm_up()
    return tracker
