"""Markers, trials and personal zeros that are set in a replay."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PyQt6.QtWidgets import QInputDialog

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.explorer.state import Exploration
from tracker.gui.replay_data import ReplayData, warmed
from tracker.pipeline.sinks import number_in
from tracker.sessions.edits import (
    Edits,
    Marker,
    Trial,
    edited,
    edits_of,
    markers_of,
    read_edits,
    write_edits,
)
from tracker.sessions.header import EDITS_FILE
from tracker.sessions.session import Session

CHANGED_ELSEWHERE = "This session was edited elsewhere, and now shows that. Make your change again."


class Note(NamedTuple):
    """A marker, a trial or a personal zero, as the Session panel lists it."""

    start_s: float
    end_s: float
    label: str
    remove: Callable[[], object]
    rename: Callable[[str], object] | None = None


class Editing:
    def __init__(self, context: Context, state: Exploration) -> None:
        self._context, self._state = context, state
        self._edits: Edits | None = None
        """The newest, which the session on show may not have caught up with."""
        window = context.window
        self.name_trial = action(window, "Name the range as a &trial…", self._ask_for_trial, "T")
        self.name_trial.setIconText("Trial…")
        tooltip = "Measure this person's expression from their face in the range"
        self.make_zero = action(
            window, "Make the range the personal ze&ro", self._make_zero, "Z", tooltip
        )
        self.make_zero.setIconText("Zero")
        context.engine.source_changed.connect(lambda: setattr(self, "_edits", None))
        state.selection_changed.connect(self.refresh)

    def refresh(self) -> None:
        for command in (self.name_trial, self.make_zero):
            command.setEnabled(bool(self._state.recorded and self._state.selection))

    def notes(self) -> list[Note]:
        if (recorded := self._state.recorded) is None:
            return []
        notes = []
        for marker in self._markers(recorded):
            change, at_s = partial(self._change_marker, marker), marker.timestamp_s
            notes.append(Note(at_s, at_s, marker.label, partial(change, None), change))
        for trial in self._present(recorded).trials:
            change = partial(self._change_trial, trial)
            notes.append(Note(*trial, partial(change, None), change))
        for face_id, span_s in self._present(recorded).zeros.items():
            label = f"Personal zero of face {face_id}"
            notes.append(Note(*span_s, label, partial(self._set_zero, face_id, None)))
        return sorted(notes, key=lambda note: note.start_s)

    def add_marker(self, label: str = "") -> None:
        """At the cursor. A frame holds one marker."""
        if (recorded := self._state.recorded) is None:
            return
        session, markers = recorded.session, self._markers(recorded)
        frame = int(session.frame[session.first_rows[self._state.cursor]])
        if any(marker.frame == frame for marker in markers):
            self._context.banner.note("This frame has a marker already.")
            return
        number = number_in(label) or 1 + max((marker.number for marker in markers), default=0)
        marker = Marker(frame, self._state.cursor_s, number, label or f"Marker {number}")
        self._save(recorded, markers=tuple(sorted((*markers, marker))))

    def ask_for_name(self, note: Note) -> None:
        if note.rename is not None and (name := self._ask("Rename", note.label)):
            note.rename(name)

    def _ask(self, title: str, text: str) -> str:
        name, accepted = QInputDialog.getText(self._context.window, title, "Name", text=text)
        return " ".join(name.split()) if accepted else ""

    def _present(self, recorded: ReplayData) -> Edits:
        return self._edits or edits_of(recorded.session)

    def _markers(self, recorded: ReplayData) -> tuple[Marker, ...]:
        markers = self._present(recorded).markers
        return markers_of(recorded.session) if markers is None else markers

    def _change_marker(self, marker: Marker, label: str | None) -> None:
        if (recorded := self._state.recorded) is not None:
            others = [each for each in self._markers(recorded) if each != marker]
            renamed = [marker._replace(label=label)] if label else []
            self._save(recorded, markers=tuple(sorted(others + renamed)))

    def _make_zero(self) -> None:
        state, data = self._state, self._state.data
        if state.selection is None or data is None:
            return
        first, last = map(state.index_near, state.selection)
        if (data.column("confidence")[first : last + 1] >= 0).any():
            self._set_zero(state.face_id, state.selection)
        else:
            self._context.banner.note(f"Face {state.face_id} is not in the range.")

    def _set_zero(self, face_id: int, span_s: tuple[float, float] | None) -> None:
        if (recorded := self._state.recorded) is not None:
            zeros = {**self._present(recorded).zeros, face_id: span_s}
            self._save(recorded, zeros={face: span for face, span in zeros.items() if span})

    def _save(self, recorded: ReplayData, **changes: Any) -> None:
        edits, session = replace(self._present(recorded), **changes), recorded.session
        assert session.path is not None
        try:
            if (stored := read_edits(session.path / EDITS_FILE)) == self._present(recorded):
                write_edits(session.path / EDITS_FILE, edits)
            else:  # Writing would undo what another window has saved.
                edits = stored
                self._context.banner.error(CHANGED_ELSEWHERE)
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        self._edits = edits
        self._context.tasks.run(
            lambda: warmed(edited(session, edits)),
            partial(self._show, recorded),
            self._context.banner.error,
        )

    def _show(self, recorded: ReplayData, session: Session) -> None:
        source = self._context.engine.source
        if edits_of(session) is self._edits and source is not None:
            recorded.use(session)
            self._state.reload()
            if source.paused or source.finished:
                source.step(0)

    def _ask_for_trial(self) -> None:
        recorded, selection = self._state.recorded, self._state.selection
        if recorded is not None and selection is not None:
            count = len(self._present(recorded).trials)
            if name := self._ask("Name the trial", f"Trial {count + 1}"):
                self._change_trial(Trial(*selection, name), name)

    def _change_trial(self, trial: Trial, label: str | None) -> None:
        if (recorded := self._state.recorded) is not None:
            others = [each for each in self._present(recorded).trials if each != trial]
            renamed = [trial._replace(label=label)] if label else []
            self._save(recorded, trials=tuple(sorted(others + renamed)))
