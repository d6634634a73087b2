"""Correcting a replay's landmarks by hand, and training on the corrected frames."""

import threading
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QFileDialog

from tracker.errors import AamtrackError, Cancelled
from tracker.gui.commands.jobs import Jobs
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.explorer.state import Exploration
from tracker.gui.tasks import Worker
from tracker.progress import Progress
from tracker.results.face import Face
from tracker.sessions import Session, kinds
from tracker.sessions.corrections import Corrections, least_sure
from tracker.sessions.drafts import check_output, whole_or_absent
from tracker.sessions.replay import Replay

LEAST_TO_TRAIN = 3
CANCEL_WAIT_S = 2.0


class Correcting(QObject):
    changed = pyqtSignal()
    """The frame or its corrections."""

    def __init__(self, context: Context, exploration: Exploration, jobs: Jobs) -> None:
        super().__init__(window := context.window)
        self._context, self._engine = context, context.engine
        self._exploration, self._jobs = exploration, jobs
        self.corrections: Corrections | None = None
        self._doubtful: list[tuple[int, int]] = []
        self._rank = -1
        self._undoable = 0
        self._percent: int | None = None
        self._cancelled = threading.Event()
        self._worker: Worker | None = None
        self.toggle = action(window, "Correct", self._switch, "X", "Drag misplaced points by hand")
        self.toggle.setCheckable(True)
        self.undo = action(window, "Undo", self._undo, "Ctrl+Z", "Undo the last correction")
        self.revert = action(
            window, "Revert", lambda: self.store(None), "Shift+X", "Back to the recorded points"
        )
        self.doubts = [
            action(window, "Next unsure frame", lambda: self._step(1), "S"),
            action(window, "Previous unsure frame", lambda: self._step(-1), "Shift+S"),
        ]
        self.actions = [*self.doubts, self.undo, self.revert]
        self.train = action(
            window,
            "Train on the corrections…",
            self._ask_to_train,
            tooltip=f"Go on from the shipped model. It needs {LEAST_TO_TRAIN} corrected faces",
        )
        self.train.setIconText("Train…")
        self.cancel = action(window, "Cancel training", self._cancelled.set, icon="close")
        self._engine.source_changed.connect(self._reset)
        self._engine.advanced.connect(self._announce)
        exploration.data_changed.connect(self._announce)

    @property
    def progress(self) -> str:
        return "" if self._percent is None else f"Training {self._percent}%"

    @property
    def target(self) -> tuple[int, Face] | None:
        """The frame's index, and the face of the Session panel's person, or else the first."""
        result, recorded = self._engine.latest, self._engine.recorded
        if result is None or recorded is None or not result.faces:
            return None
        if not recorded.has_picture(result.frame.index):
            return None
        wanted = (face for face in result.faces if face.id == self._exploration.face_id)
        return result.frame.index, next(wanted, result.faces[0])

    @property
    def summary(self) -> str:
        if self.corrections is None:
            return ""
        parts = [f"{len(self.corrections)} corrected in all"]
        if target := self.target:
            index, face = target
            is_corrected = self.corrections.is_corrected(index, face.id)
            parts.insert(0, "By hand" if is_corrected else "As recorded")
            if (index, face.id) in self._doubtful:
                rank = self._doubtful.index((index, face.id)) + 1
                parts.append(f"unsure frame {rank} of {len(self._doubtful)}")
        return " · ".join(parts)

    def store(self, landmarks: np.ndarray | None) -> None:
        if self.corrections is not None and (target := self.target):
            try:
                self.corrections.correct(target[0], target[1].id, landmarks)
                self._undoable += 1
            except AamtrackError as error:
                self._context.banner.error(str(error))
            self._announce()

    def leave(self) -> None:
        if self.toggle.isChecked():
            self.toggle.trigger()

    def close(self) -> None:
        """Waits, so that no half-written file is left."""
        self._cancelled.set()
        if self._worker is not None:
            self._worker.join(CANCEL_WAIT_S)

    def refresh(self) -> None:
        recorded, corrections, target = self._engine.recorded, self.corrections, self.target
        is_on = self.toggle.isChecked()
        self.toggle.setEnabled(recorded is not None and recorded.has_video)
        for step in self.doubts:
            step.setEnabled(is_on and bool(self._doubtful))
        self.undo.setEnabled(is_on and self._undoable > 0)
        is_corrected = corrections and target and corrections.is_corrected(target[0], target[1].id)
        self.revert.setEnabled(is_on and bool(is_corrected))
        self.train.setEnabled(len(corrections or ()) >= LEAST_TO_TRAIN and self._percent is None)
        self.cancel.setEnabled(self._percent is not None)

    def _announce(self) -> None:
        if self.toggle.isChecked():
            self.refresh()
            self.changed.emit()

    def _reset(self) -> None:
        self.corrections, self._doubtful, self._rank, self._undoable = None, [], -1, 0
        self.toggle.setChecked(False)

    def _switch(self) -> None:
        context, recorded, source = self._context, self._engine.recorded, self._engine.source
        if not self.toggle.isChecked() or recorded is None or source is None:
            self.refresh()
            if self.train.isEnabled() and self._undoable:
                message = "The corrections are saved. A model can learn from them."
                context.banner.note(message, ("Train…", self.train.trigger))
            return
        if self.corrections is None:
            try:
                self.corrections = corrections = Corrections(recorded.session)
            except AamtrackError as error:
                self.toggle.setChecked(False)
                context.banner.error(str(error))
                return

            def take(doubtful: list[tuple[int, int]]) -> None:
                if corrections is self.corrections:
                    self._doubtful = [each for each in doubtful if not recorded.left_out[each[0]]]
                    self._announce()

            context.tasks.run(partial(least_sure, recorded.session), take, context.banner.error)
        source.paused = True
        self._announce()

    def _step(self, direction: int) -> None:
        self._rank = min(max(self._rank + direction, 0), len(self._doubtful) - 1)
        index, face_id = self._doubtful[self._rank]
        if face_id != self._exploration.face_id:
            self._exploration.show_person(face_id)
        self._exploration.go_to(index)

    def _undo(self) -> None:
        try:
            if self.corrections is not None and (index := self.corrections.undo()) is not None:
                self._undoable -= 1
                self._exploration.go_to(index)
        except AamtrackError as error:
            self._context.banner.error(str(error))
        self._announce()

    def _ask_to_train(self) -> None:
        folder, recorded, result = self._engine.session, self._engine.recorded, self._engine.latest
        if folder is None or recorded is None or result is None:
            return
        name, _ = QFileDialog.getSaveFileName(
            self._context.window, "Save the new model", f"{folder.resolve()}.npz", "Models (*.npz)"
        )
        if name:
            self._percent = 0
            self._cancelled.clear()
            self._worker = self._context.tasks.run(
                partial(_train, recorded.session, result.mode, Path(name), self._advance),
                lambda _: self._offer(Path(name), folder),
                self._fail,
            )
            self.refresh()

    def _advance(self, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise Cancelled("training was cancelled")
        self._percent = 100 * done // total

    def _offer(self, path: Path, folder: Path) -> None:
        self._percent = None
        offer = "Track again with it", partial(self._jobs.start, path)
        message = f"Saved the model {path}. Mode > Open model tracks with it."
        is_on_show = self._engine.session == folder
        self._context.banner.note(message, offer if is_on_show else None, stays=True)

    def _fail(self, message: str) -> None:
        self._percent, banner = None, self._context.banner
        (banner.note if self._cancelled.is_set() else banner.error)(message)


def _train(session: Session, mode: str, path: Path, progress: Progress) -> None:
    from tracker.aam.model_file import save_model, shipped_model
    from tracker.sessions.training_frames import corrected_faces
    from tracker.training.fine_tuning import fine_tuned

    check_output(path, kinds.MODEL, True)  # The file dialog has asked before overwriting.
    with closing(Replay(session)) as replay:
        faces = list(corrected_faces(replay))
    model = fine_tuned(shipped_model(mode), faces, progress=progress)
    with whole_or_absent(path, kinds.MODEL, overwrite=True) as draft:
        save_model(model, draft)
