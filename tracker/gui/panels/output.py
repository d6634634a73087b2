"""Where sessions are saved, and which programs get the results live."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QVBoxLayout, QWidget

from tracker.gui.context import Context
from tracker.gui.controls import action, check_box, label, tool_button
from tracker.gui.panels.form import Form, side_by_side
from tracker.streams import examples

EXAMPLES = examples()


class OutputPanel(Form):
    """The last address is remembered, but nothing is sent until the user asks again."""

    def __init__(self, context: Context) -> None:
        super().__init__("Output settings")
        self._context, self._engine = context, context.engine
        preferences = context.preferences
        self._rows: dict[str, QWidget] = {}
        self._reported: set[str] = set()

        self.add_heading("Recording")
        self.rows.addRow(check_box("Save the video too", preferences.record_video))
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
            dict.fromkeys(filter(None, (preferences.last_receiver.value, *EXAMPLES)))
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
        pipeline = self._engine.pipeline
        self.send.setEnabled(pipeline is not None)
        streams = {stream.url: stream for stream in pipeline.streams} if pipeline else {}
        for url in self._rows.keys() - streams.keys():
            self._rows.pop(url).deleteLater()
            self._reported.discard(url)
        for url, stream in streams.items():
            if url not in self._rows:
                self._add_row(url)
            if stream.error and url not in self._reported:
                self._reported.add(url)
                self._context.banner.error(stream.error)

    def _add_row(self, url: str) -> None:
        row = self._rows[url] = QWidget()
        stop = action(row, "Stop sending", lambda: self._stop_sending(url), glyph="close")
        text = label(url)
        text.setMinimumWidth(100)
        layout = side_by_side(text, tool_button(stop, text=False))
        layout.setContentsMargins(0, 0, 0, 0)
        row.setLayout(layout)
        self._receivers.addWidget(row)

    def _start_sending(self) -> None:
        context, url = self._context, self.address.currentText().strip()
        if (pipeline := self._engine.pipeline) is not None:
            self.address.clearFocus()  # Or it would keep the keys that set markers.
            context.background.run(  # Looking up a host's name can take seconds.
                lambda: pipeline.add_stream(url),
                lambda _: context.preferences.last_receiver.set(url),
                context.banner.error,
            )

    def _stop_sending(self, url: str) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.remove_stream(url)

    def _ask_for_folder(self) -> None:
        folder = self._context.preferences.sessions_folder
        if name := QFileDialog.getExistingDirectory(self, "Save sessions in", folder.value):
            folder.set(name)
