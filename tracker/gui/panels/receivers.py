"""Parts of the Output panel: an address's options, and the list of receivers."""

from urllib.parse import urlencode

from PyQt6.QtWidgets import QCheckBox, QComboBox, QWidget

from tracker.errors import AamtrackError
from tracker.gui.commands.sending import Sending
from tracker.gui.controls import action, label, tool_button, tooltip_text
from tracker.gui.panels.form import side_by_side
from tracker.gui.theme import set_icon
from tracker.streams.protocols import vmc

SHAPES = {"presets": "VRM presets", "arkit": "All 52 shapes", "vrm1": "VRM 1 presets"}
PURPOSES = {
    "vmc": "For VRM avatar programs. Ctrl+7 shows profiles and tuning.",
    "openseeface": "For VSeeFace and VTube Studio. Ctrl+7 shows profiles and tuning.",
    "opentrack": "Head pose, for games.",
    "osc": "Every measure, for your own patches.",
    "lsl": "For LabRecorder. Any computer on your network can read it.",
}


def scheme_of(url: str) -> str:
    return url.strip().lower().partition("://")[0]


class VmcOptions(QWidget):
    """They read and write the address's own text, and show only while it is VMC's."""

    def __init__(self, address: QComboBox) -> None:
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
        url = self._address.currentText().strip()
        options, usual = vmc.Sender.options_in(url) | changed, vmc.Sender.defaults_for(url)
        query = urlencode({name: each for name, each in options.items() if each != usual[name]})
        self._address.setEditText(url.partition("?")[0] + (query and f"?{query}"))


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
