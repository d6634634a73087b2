"""A real window, driven as a user would."""

import threading

import numpy as np
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QImage, QKeySequence
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QWidget

from helpers.waiting import wait_until
from tracker.sessions.video_file import VideoWriter


def until(condition):
    """Runs the event loop meanwhile. Returns what `condition` returned."""
    outcome = []

    def holds():
        QTest.qWait(1)
        outcome[:] = [condition()]
        return outcome[0]

    wait_until(holds, 120)
    return outcome[0]


def tracked(window, mode=None):
    """The next result with a face, once the window has caught up with it."""
    before = window.engine.latest

    def fresh():
        result = window.engine.latest
        assert not window.engine.problem
        return result is not before and result and result.faces and mode in (None, result.mode)

    until(lambda: fresh() and window.inspector.view and window.centre.canvas.panes)
    return until(lambda: (result := window.engine.latest).faces and result)


def press(window, keys):
    """As the system sends them: to the window, which knows what has the focus."""
    QTest.keySequence(window.windowHandle(), QKeySequence(keys))


def start_recording(window, frames=5):
    recording = window.commands.recording
    until(recording.record.isEnabled)
    press(window, "R")
    recorder = until(lambda: recording.recorder)
    until(lambda: recorder.frame_count >= frames)
    return recorder.path


def stop_recording(window):
    press(window, "R")
    until(lambda: not window.commands.recording.saving)


def replayed(window, other_than=None):
    """The folder of the session on show, once its first frame is."""
    engine = window.engine
    until(lambda: engine.session not in (None, other_than) and engine.recorded)
    until(window.commands.exporting.csv.isEnabled)
    return engine.session


def stall_the_disk(monkeypatch):
    """Until the event is set."""
    answers, write = threading.Event(), VideoWriter.write

    def stalled(*arguments, **options):
        answers.wait()
        write(*arguments, **options)

    monkeypatch.setattr(VideoWriter, "write", stalled)
    return answers


def save_as(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def more_frames(window, count):
    pipeline = window.engine.pipeline
    goal = pipeline.frame_count + count
    until(lambda: pipeline.frame_count >= goal)


def control(window, name, kind=QWidget):
    """Found as a screen reader would."""
    return next(child for child in window.findChildren(kind) if child.accessibleName() == name)


def pick(box, text):
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    enter = QDragEnterEvent(QPoint(9, 9), *rest)
    QApplication.sendEvent(window, enter)
    assert enter.isAccepted()
    QApplication.sendEvent(window, QDropEvent(QPointF(9, 9), *rest))


def pixels(widget):
    """BGR, as on screen."""
    return bgr_of(widget.grab().toImage())


def bgr_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    memory = np.frombuffer(image.constBits().asstring(image.sizeInBytes()), np.uint8)
    return memory.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def badges(window):
    return " | ".join(badge.text for badge in window.centre.canvas.badges)
