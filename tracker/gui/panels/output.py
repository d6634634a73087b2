"""Where sessions are saved, and which programs get the results live."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QVBoxLayout, QWidget

from tracker.gui.commands.sending import Sending
from tracker.gui.commands.sessions import LONGEST_NAME, Sessions
from tracker.gui.controls import action, check_box, label, tool_button
from tracker.gui.panels.form import Form, side_by_side
from tracker.gui.preferences import Preferences
from tracker.streams import Stream, examples


class OutputPanel(Form):
    """The last address is remembered, but nothing is sent until the user asks again."""

    def __init__(self, preferences: Preferences, sessions: Sessions, sending: Sending) -> None:
        super().__init__("Output settings")
        self._sending, self._folder = sending, preferences.sessions_folder
        self._rows: dict[Stream, QWidget] = {}

        self.add_heading("Recording")
        self.rows.addRow(check_box("Save the video too", preferences.record_video))
        name = QLineEdit()
        name.setAccessibleName("Name of the next session")
        name.setPlaceholderText("Name, such as P01; the time is added")
        name.setMaxLength(LONGEST_NAME)
        name.textChanged.connect(lambda text: setattr(sessions, "name", text))
        name.returnPressed.connect(name.clearFocus)  # Or R would be typed, not start recording.
        self.rows.addRow(name)
        folder, browse = QLineEdit(), QPushButton("Change…")
        folder.setAccessibleName("Folder for sessions")
        folder.setReadOnly(True)
        folder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        preferences.sessions_folder.watch(folder.setText)
        browse.clicked.connect(self._ask_for_folder)
        self.rows.addRow(side_by_side(folder, browse))

        self.add_heading("Send live")
        self.address, self.send = QComboBox(), QPushButton("Send")
        self.address.setAccessibleName("Receiver's address")
        self.address.setEditable(True)
        self.address.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.address.setMinimumWidth(100)
        self.address.addItems(
            dict.fromkeys(filter(None, (preferences.last_receiver.value, *examples())))
        )
        if (editor := self.address.lineEdit()) is not None:
            editor.returnPressed.connect(self.send.click)
        self.send.clicked.connect(self._start_sending)
        self.rows.addRow(side_by_side(self.address, self.send))
        self._receivers = QVBoxLayout()
        self._receivers.setSpacing(0)
        self.rows.addRow(self._receivers)
        self.add_hint(
            "opentrack gets head pose; OSC also gets expression. Several can run at once."
        )

    def refresh(self) -> None:
        streams = self._sending.streams
        for stream in self._rows.keys() - streams:
            self._rows.pop(stream).deleteLater()
        for stream in streams:
            if stream not in self._rows:
                self._add_row(stream)

    def _add_row(self, stream: Stream) -> None:
        row = self._rows[stream] = QWidget()
        stop = action(row, "Stop sending", lambda: self._sending.stop(stream), glyph="close")
        text, button = label(stream.url), tool_button(stop, text=False)
        text.setMinimumWidth(100)
        layout = side_by_side(text, button)
        layout.setContentsMargins(0, 0, 0, 0)
        row.setLayout(layout)
        self._receivers.addWidget(row)
        self.setTabOrder(self.send, button)

    def _start_sending(self) -> None:
        self.address.clearFocus()  # Or it would keep the keys that set markers.
        self._sending.start(self.address.currentText().strip())

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save sessions in", self._folder.value):
            self._folder.set(name)
