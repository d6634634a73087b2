"""The Output panel: where sessions are saved, and which programs get the results live."""

from itertools import pairwise
from urllib.parse import urlencode

from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from tracker.errors import AamtrackError
from tracker.gui.commands.sending import PROGRAM_TITLES, Sending
from tracker.gui.commands.sessions import MAX_NAME_LENGTH, Sessions
from tracker.gui.controls import action, check_box, label, tool_button, tooltip_text
from tracker.gui.panels.form import Form, side_by_side
from tracker.gui.preferences import Preferences
from tracker.gui.theme import set_icon
from tracker.streams import examples
from tracker.streams.programs import PROGRAMS
from tracker.streams.protocols import vmc

EXAMPLES = "For example: " + ", ".join(examples())
SHAPES = {"presets": "VRM presets", "arkit": "All 52 shapes", "vrm1": "VRM 1 presets"}


class OutputPanel(Form):
    """The last address is remembered, but nothing is sent until the user asks again."""

    def __init__(self, preferences: Preferences, sessions: Sessions, sending: Sending) -> None:
        super().__init__("Output settings")
        self._sending, self._folder = sending, preferences.sessions_folder
        self._last_program = preferences.last_program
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
        self.program, self.address, self.send = QComboBox(), QLineEdit(), QPushButton("Send")
        self.program.setAccessibleName("Program to send to")
        self.program.setMinimumWidth(100)
        self.program.addItems(PROGRAM_TITLES)
        self.program.activated.connect(self._fill_address)
        self.rows.addRow(side_by_side(self.program, self.send))
        self.address.setAccessibleName("Receiver's address")
        self.address.setPlaceholderText("Address, such as osc://127.0.0.1:9000")
        self.address.returnPressed.connect(self.send.click)
        self.send.clicked.connect(self._start_sending)
        self.rows.addRow(self.address)
        self.options, self.setup = VmcOptions(self.address), label(style="hint", wrap=True)
        self.rows.addRow(self.options)
        self.rows.addRow(self.setup)
        self._receivers = QVBoxLayout()
        self._receivers.setSpacing(0)
        self.rows.addRow(self._receivers)
        self.program.setCurrentText(self._last_program.value)
        self.address.textChanged.connect(self._describe)
        self.address.setText(preferences.last_receiver.value or PROGRAMS[0].url)

    def offer(self, index: int) -> None:
        """Fill in one of PROGRAM_TITLES and show its instructions. Nothing is sent yet."""
        self.program.setCurrentIndex(index)
        self._fill_address(index)
        (self.send if self.address.text() else self.address).setFocus()
        self._scroll_to_end()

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
                row.show()
                self._scroll_to_end()
            self._rows[url].refresh()
            last = self._rows[url].buttons[-1]

    def _scroll_to_end(self) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        if (bar := self.verticalScrollBar()) is not None:
            bar.setValue(bar.maximum())

    def _fill_address(self, index: int) -> None:
        self.address.setText(PROGRAMS[index].url if index < len(PROGRAMS) else "")
        self._describe(self.address.text())

    def _describe(self, url: str) -> None:
        """The chosen program stays while the scheme is its own: host and port may be edited."""
        alike = [n for n, each in enumerate(PROGRAMS) if scheme_of(each.url) == scheme_of(url)]
        if self.program.currentIndex() not in alike:
            same = (n for n in alike if PROGRAMS[n].url.startswith(url.partition("?")[0]))
            self.program.setCurrentIndex(next(same, alike[-1] if alike else len(PROGRAMS)))
        self.options.read(url)
        self.setup.setText(PROGRAMS[self.program.currentIndex()].setup if alike else EXAMPLES)

    def _start_sending(self) -> None:
        self.address.clearFocus()  # Or it would keep the keys that set markers.
        self._last_program.set(self.program.currentText())
        self._sending.start(self.address.text())

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save sessions in", self._folder.value):
            self._folder.set(name)


def scheme_of(url: str) -> str:
    return url.strip().lower().partition("://")[0]


class VmcOptions(QWidget):
    """They read and write the address's own text, and show only while it is VMC's."""

    def __init__(self, address: QLineEdit) -> None:
        super().__init__()
        self._address = address
        self.shapes, self.mirror = QComboBox(), QCheckBox("Mirror")
        self.shapes.setAccessibleName("Shapes to send")
        for choice, title in SHAPES.items():
            self.shapes.addItem(title, choice)
        self.mirror.setToolTip("The avatar moves as your reflection does")
        row = side_by_side(self.shapes, self.mirror)
        row.setContentsMargins(0, 0, 0, 0)
        self.setLayout(row)
        self.shapes.activated.connect(lambda _: self._write(shapes=self.shapes.currentData()))
        self.mirror.clicked.connect(lambda is_on: self._write(mirror="yes" if is_on else "no"))

    def read(self, url: str) -> None:
        self.setVisible(scheme_of(url) == "vmc")
        try:
            options = vmc.Sender.options_in(url)
        except AamtrackError:  # Half typed.
            self.setEnabled(False)
            return
        self.setEnabled(True)
        self.shapes.setCurrentIndex(self.shapes.findData(options["shapes"]))
        self.mirror.setChecked(options["mirror"] == "yes")

    def _write(self, **changed: str) -> None:
        url = self._address.text().strip()
        options, usual = vmc.Sender.options_in(url) | changed, vmc.Sender.defaults_for(url)
        query = urlencode({name: each for name, each in options.items() if each != usual[name]})
        self._address.setText(url.partition("?")[0] + (query and f"?{query}"))


class Receiver(QWidget):
    def __init__(self, url: str, sending: Sending) -> None:
        super().__init__()
        self._url, self._sending = url, sending
        self._is_on: bool | None = None
        self._switch = action(self, "Start sending", self._start_or_stop, icon="play")
        remove = action(self, "Remove", lambda: sending.remove(url), icon="close")
        self._text = label(url)
        self._text.setMinimumWidth(100)
        self._text.setToolTip(tooltip_text(url))
        self.buttons = [tool_button(command, text=False) for command in (self._switch, remove)]
        row = side_by_side(self._text, *self.buttons)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        self.setLayout(row)

    def refresh(self) -> None:
        if (is_on := self._sending.is_on(self._url)) != self._is_on:
            self._is_on, text = is_on, "Stop sending" if is_on else "Start sending"
            self._switch.setText(text)
            self._switch.setToolTip(text)
            set_icon(self._switch, "pause" if is_on else "play")
            self.buttons[0].setAccessibleName(text)
            self._text.setText(self._url if is_on else f"Off · {self._url}")

    def _start_or_stop(self) -> None:
        (self._sending.stop if self._is_on else self._sending.start)(self._url)
