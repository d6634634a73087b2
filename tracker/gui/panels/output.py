"""Where sessions are saved, and which programs get the results live."""

from itertools import pairwise

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QVBoxLayout, QWidget

from tracker.gui.commands.sending import Sending
from tracker.gui.commands.sessions import MAX_NAME_LENGTH, Sessions
from tracker.gui.controls import check_box, label
from tracker.gui.panels.form import Form, side_by_side
from tracker.gui.panels.receivers import PURPOSES, Receiver, VmcOptions, scheme_of
from tracker.gui.preferences import Preferences
from tracker.streams import examples, notice


class OutputPanel(Form):
    """The last address is remembered, but nothing is sent until the user asks again."""

    def __init__(self, preferences: Preferences, sessions: Sessions, sending: Sending) -> None:
        super().__init__("Output settings")
        self._sending, self._folder = sending, preferences.sessions_folder
        self._rows: dict[str, Receiver] = {}

        self.add_heading("Recording")
        self.rows.addRow(check_box("Save the video too", preferences.record_video))
        name = QLineEdit()
        name.setAccessibleName("Name of the next session")
        name.setPlaceholderText("Name, such as P01; the time is added")
        name.setMaxLength(MAX_NAME_LENGTH)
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
        offered = sorted(examples(), key=lambda url: bool(notice(url)))  # LSL is no default.
        self.address.addItems(
            dict.fromkeys(filter(None, (preferences.last_receiver.value, *offered)))
        )
        if (editor := self.address.lineEdit()) is not None:
            editor.returnPressed.connect(self.send.click)
        self.send.clicked.connect(self._start_sending)
        self.rows.addRow(side_by_side(self.address, self.send))
        self.options, self._purpose = VmcOptions(self.address), label(style="hint", wrap=True)
        self.rows.addRow(self.options)
        self._receivers = QVBoxLayout()
        self._receivers.setSpacing(0)
        self.rows.addRow(self._receivers)
        self.rows.addRow(self._purpose)
        self.address.currentTextChanged.connect(self._describe)
        self._describe(self.address.currentText())

    def refresh(self) -> None:
        urls = self._sending.addresses
        for url in self._rows.keys() - urls:
            self._rows.pop(url).deleteLater()
        last: QWidget = self.options.mirror
        for url in urls:
            if url not in self._rows:
                row = self._rows[url] = Receiver(url, self._sending)
                self._receivers.addWidget(row)
                for before, after in pairwise((last, *row.buttons)):
                    self.setTabOrder(before, after)
            self._rows[url].refresh()
            last = self._rows[url].buttons[-1]

    def _describe(self, url: str) -> None:
        self.options.read(url)
        self._purpose.setText(PURPOSES.get(scheme_of(url), "The list has an example of each kind."))

    def _start_sending(self) -> None:
        self.address.clearFocus()  # Or it would keep the keys that set markers.
        self._sending.start(self.address.currentText())

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save sessions in", self._folder.value):
            self._folder.set(name)
