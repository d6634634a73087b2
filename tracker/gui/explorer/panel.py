"""The Session panel: whose curves show, the selected range, and the markers and trials."""

from functools import partial
from typing import Any

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QComboBox, QListWidget, QMenu, QPushButton, QSizePolicy

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.controls import clock, label, menu_button
from tracker.gui.explorer.editing import Note
from tracker.gui.panels.form import Form, button_for, side_by_side

NO_RANGE = "Shift+drag on the plots, or press [ and ], to select a range."
SUMMARY = (
    "Tracked {tracked_share:.0%} of {duration_s:.2f} s\n"
    "Blinks {blinks:.0f} ({blinks_per_min:.1f} a minute) · Speaking {speaking_share:.0%}\n"
    "Smiling {smiling_share:.0%} · Eye contact {eye_contact_share:.0%}\n"
    "Nods {nods:.0f} · Shakes {shakes:.0f} · Turning {head_turn_deg_per_s:.0f}°/s"
)
SUMMARY_DELAY_MS = 120


class SessionPanel(Form):
    def __init__(self, context: Context, commands: Commands) -> None:
        super().__init__("Session")
        self._context = context
        self._state, self._editing = state, editing = commands.exploration, commands.editing
        self._notes: list[Note] = []
        self._request: object = None
        self._summary_timer = QTimer(self)  # It waits for a drag to rest.
        self._summary_timer.setSingleShot(True)
        self._summary_timer.setInterval(SUMMARY_DELAY_MS)
        self._summary_timer.timeout.connect(self._summarize)

        self.person = QComboBox()
        self.person.setAccessibleName("Person")
        self.person.activated.connect(lambda _: state.show_person(self.person.currentData()))
        self.rows.addRow("Person", self.person)
        self.span, self.summary = label(style="heading"), label(style="hint", wrap=True)
        self.span.setAccessibleName("Selected range")
        self.summary.setAccessibleName("Summary of the range")
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.rows.addRow(self.span)
        self.rows.addRow(self.summary)
        formats = QMenu(self)
        formats.addActions(commands.exporting.of_range)
        self._export = menu_button("Export range", formats)
        self._export.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        buttons = map(button_for, (editing.name_trial, editing.make_zero))
        self.rows.addRow(side_by_side(self._export, *buttons))

        self.list = QListWidget()
        self.list.setAccessibleName("Markers and trials")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.list.setFixedHeight(5 * self.fontMetrics().height())
        self.list.currentRowChanged.connect(self._enable_buttons)
        for signal in (self.list.itemClicked, self.list.itemActivated):
            signal.connect(self._go_to_note)
        self.rows.addRow(self.list)
        add = QPushButton("Add marker")
        add.clicked.connect(lambda: editing.add_marker())
        self.rename, self.remove = QPushButton("Rename…"), QPushButton("Remove")
        self.rename.clicked.connect(lambda: editing.ask_for_name(self._note()))
        self.remove.clicked.connect(lambda: self._note().remove())
        self.rows.addRow(side_by_side(add, self.rename, self.remove))
        state.data_changed.connect(self._show_data)
        state.selection_changed.connect(self._show_selection)
        self._show_data()

    def _note(self) -> Note:
        return self._notes[self.list.currentRow()]

    def _times(self, start_s: float, end_s: float) -> str:
        origin_s = self._state.data.origin_s if self._state.data else 0
        return " to ".join(dict.fromkeys(clock(t - origin_s, 2) for t in (start_s, end_s)))

    def _show_data(self) -> None:
        recorded = self._state.recorded
        self.person.clear()
        for face_id, count in recorded.people.items() if recorded else ():
            self.person.addItem(f"Face {face_id}, in {count} frames", face_id)
        self.person.setCurrentIndex(self.person.findData(self._state.face_id))
        self.rows.setRowVisible(self.person, self.person.count() > 1)
        row = self.list.currentRow()
        self.list.clear()
        self._notes = self._editing.notes()
        self.list.addItems(f"{self._times(*note[:2])}  {note.label}" for note in self._notes)
        self.list.setCurrentRow(min(row, len(self._notes) - 1))
        self._enable_buttons()
        self._show_selection()

    def _enable_buttons(self) -> None:
        is_chosen = 0 <= self.list.currentRow() < len(self._notes)
        self.remove.setEnabled(is_chosen)
        self.rename.setEnabled(is_chosen and self._note().rename is not None)

    def _go_to_note(self) -> None:
        start_s, end_s, *_ = self._note()
        self._state.go_to(self._state.index_near(start_s))
        if end_s > start_s:
            self._state.select((start_s, end_s))

    def _show_selection(self) -> None:
        selection = self._state.selection
        self._export.setEnabled(selection is not None)
        self.span.setText(self._times(*selection) if selection else "No range")
        self.summary.setText("…" if selection else NO_RANGE)
        self._summary_timer.start()

    def _summarize(self) -> None:
        state, recorded = self._state, self._state.recorded
        self._request = request = object()
        if recorded is None or state.selection is None:
            return

        def show(rows: list[dict[str, Any]]) -> None:
            if request is self._request and not self._summary_timer.isActive():
                own = next((row for row in rows if row["face_id"] == state.face_id), rows[0])
                self.summary.setText(summary_text(own))

        start_s, end_s = state.selection[0], recorded.end_of(state.selection[1])
        summary = partial(recorded.session.summary, start_s, end_s)
        self._context.tasks.run(summary, show, self.summary.setText)


def summary_text(row: dict[str, Any]) -> str:
    """A figure that could not be measured is a dash."""
    return SUMMARY.format(**row).replace("nan%", "–").replace("nan", "–")
