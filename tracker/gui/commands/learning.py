"""Learn my face: collecting frames, learning the models in the background, and saving them."""

import importlib
import itertools
import os
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtWidgets import QFileDialog

from tracker.errors import AamtrackError, Cancelled
from tracker.gui.commands.modes import Lighting, Modes
from tracker.gui.commands.sources import Sources
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.explorer.state import Exploration
from tracker.gui.messages import Prompt
from tracker.gui.tasks import Worker
from tracker.sources.source import Source

if TYPE_CHECKING:
    from tracker.training.personal import FaceCollector, PersonalModels

PROMPT_S, SAVE_WAIT_S = 10.0, 30.0
MOVES = ("Slowly turn left and right", "Slowly turn left and right", "Nod", "Smile", "Talk")
"""Each for an equal part of the time."""
LEARNED = "Your face is learned, and not saved. Y switches to the general model; B opens the lab."


@dataclass(eq=False)
class _Attempt:
    source: Source | None = None
    """A second reading of the file, session or demo on show. None for a camera."""
    collector: FaceCollector | None = None
    """While a camera's frames are collected."""
    began_s: float = 0.0
    progress: float = 0.0
    is_collected: bool = False
    was_personal: bool = False


class Learning:
    def __init__(
        self,
        context: Context,
        sources: Sources,
        modes: Modes,
        lighting: Lighting,
        exploration: Exploration,
    ) -> None:
        self._context, self._engine = context, context.engine
        self._sources, self._modes, self._lighting = sources, modes, lighting
        self._exploration = exploration
        self._attempt: _Attempt | None = None
        self._saving: Worker | None = None
        self._is_closed = False
        self.start = action(
            context.window,
            "&Learn my face",
            self._start,
            "Shift+Y",
            "Build the papers' AAM of the face on show, in about ten seconds",
            "learn",
        )
        self.save = action(context.window, "&Save my face…", self._ask_where_to_save)
        self._engine.source_changed.connect(self.cancel)

    @property
    def prompt(self) -> Prompt | None:
        if (attempt := self._attempt) is None:
            return None
        if attempt.is_collected:
            return Prompt("Learning your face…", "", 1.0)
        if attempt.source is not None:
            return Prompt("Watching the face…", "", attempt.progress, True, "That is enough")
        if attempt.collector is None:
            return Prompt("Face the camera", "", 0.0)
        move = MOVES[min(int(attempt.progress * len(MOVES)), len(MOVES) - 1)]
        sees_face = (result := self._engine.latest) is not None and result.faces
        detail = f"{attempt.collector.usable_count} clear frames" if sees_face else "No face"
        return Prompt(move, detail, attempt.progress)

    def skip(self) -> None:
        """Learn from what has been read so far."""
        if self._attempt is not None and self._attempt.source is not None:
            self._attempt.source.stop()

    def cancel(self) -> None:
        self.skip()
        attempt, self._attempt = self._attempt, None
        if attempt is not None and attempt.collector is not None:
            attempt.collector.close()
        if attempt is not None and attempt.was_personal:
            self._modes.use_personal(True)

    def close(self) -> None:
        """Waits for a save, so that the folder is whole."""
        self._is_closed = True
        self.skip()
        if self._saving is not None:
            self._saving.join(SAVE_WAIT_S)

    def refresh(self) -> None:
        engine, attempt = self._engine, self._attempt
        has_pictures = engine.recorded is None or engine.recorded.has_video
        self.start.setEnabled(attempt is None and engine.latest is not None and has_pictures)
        self.save.setEnabled(not isinstance(self._modes.personal, Path | None))
        if attempt is not None and (collector := attempt.collector) is not None:
            attempt.progress = (time.perf_counter() - attempt.began_s) / PROMPT_S
            if attempt.progress >= 1:
                collector.close()
                attempt.collector = None
                self._learn(attempt, collector)

    def _start(self) -> None:
        if (shown := self._engine.source) is None:
            return
        try:
            attempt = _Attempt(None if shown.live else self._sources.open_again())
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        self._attempt = attempt
        self._context.banner.hide()
        self._context.tasks.run(
            partial(importlib.import_module, "tracker.learning"),  # It takes a moment.
            lambda _: self._collect(attempt),
            partial(self._fail, attempt),
        )
        self.refresh()

    def _collect(self, attempt: _Attempt) -> None:
        from tracker.learning import collect
        from tracker.training.personal import FaceCollector, warm_up

        if attempt is not self._attempt or (pipeline := self._engine.pipeline) is None:
            return
        tasks, fail = self._context.tasks, partial(self._fail, attempt)
        tasks.run(warm_up, lambda _: None, fail)
        if attempt.source is None:
            # The general model places the points, and harsh light is for testing what is learned.
            attempt.was_personal = self._modes.mine.isChecked()
            self._modes.use_personal(False)
            self._lighting.turn_off()
            attempt.collector, attempt.began_s = FaceCollector(), time.perf_counter()
            pipeline.attach(attempt.collector)
            return

        def advance(done: int, total: int) -> None:
            attempt.progress = done / max(total, 1)

        read = partial(collect, attempt.source, self._exploration.selection, advance)
        tasks.run(read, partial(self._learn, attempt), fail)

    def _learn(self, attempt: _Attempt, collector: FaceCollector) -> None:
        if attempt is not self._attempt:
            return
        attempt.is_collected, mode = True, self._modes.mode

        def first_model() -> PersonalModels:
            models = collector.models()
            models[mode]
            return models

        use = partial(self._use, attempt, collector.has_bystanders)
        self._context.tasks.run(first_model, use, partial(self._fail, attempt))

    def _use(self, attempt: _Attempt, has_bystanders: bool, models: PersonalModels) -> None:
        from tracker.learning import BYSTANDERS

        if attempt is not self._attempt:
            return
        self._attempt, engine, banner = None, self._engine, self._context.banner
        self._modes.adopt(models)
        self._modes.learned_on = engine.source.name if engine.source else ""
        if engine.session is not None and attempt.source is not None:
            # A replay fits nothing, so its video is tracked in its place.
            try:
                engine.track(self._sources.open_again().in_real_time(hold=True))
            except AamtrackError as error:
                banner.error(str(error))
        warnings = [BYSTANDERS] * has_bystanders + getattr(attempt.source, "warnings", [])[:1]
        message = f"{LEARNED} Note: {'; '.join(warnings)}." if warnings else LEARNED
        self.refresh()
        banner.note(message, ("Save…", self.save.trigger), stays=bool(warnings))

        def is_wanted() -> bool:
            return self._modes.personal is models and not self._is_closed

        def go_on(done: int, total: int) -> None:
            if not is_wanted():
                raise Cancelled("another face took its place")

        self._context.tasks.run(
            partial(models.learn_all, go_on),
            lambda _: None,
            lambda message: banner.error(message) if is_wanted() else None,
        )

    def _fail(self, attempt: _Attempt, message: str) -> None:
        if attempt is self._attempt:
            self.cancel()
            self.refresh()
            offer = "Try again", self.start.trigger
            self._context.banner.note(f"Not learned: {message}.", offer, stays=True)

    def _ask_where_to_save(self) -> None:
        context, models = self._context, self._modes.personal
        if isinstance(models, Path | None):
            return
        title, start = "Where to keep this likeness of you", context.preferences.last_folder.value
        if not (parent := QFileDialog.getExistingDirectory(context.window, title, start)):
            return
        names = itertools.chain(["my-face"], (f"my-face-{n}" for n in itertools.count(2)))
        folder = next(path for name in names if not os.path.lexists(path := Path(parent, name)))
        context.preferences.last_folder.set(parent)
        context.banner.note(f"Saving {folder}…", stays=True)
        self._saving = context.tasks.run(
            partial(models.save, folder),
            lambda _: context.banner.note(f"Saved your face in {folder}"),
            context.banner.error,
        )
