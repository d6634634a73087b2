"""The lab's window, and the frame and model that its pages work on."""

from functools import partial

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QPushButton, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from tracker import Tracker
from tracker.errors import AamtrackError
from tracker.evaluation.lab import iterations
from tracker.gui.commands.modes import Modes
from tracker.gui.context import Context
from tracker.gui.controls import action, label, sentence
from tracker.gui.lab.convergence_page import ConvergencePage
from tracker.gui.lab.fit_page import FitPage
from tracker.gui.lab.parts import Subject
from tracker.gui.lab.synthesis_page import SynthesisPage
from tracker.gui.panels.form import side_by_side
from tracker.gui.theme import theme_named
from tracker.results.result import Result
from tracker.settings import Settings
from tracker.tracking.synthesis import Synthesizer

SIZE = (960, 520)
NO_FACE = "This needs a picture of a face. Find one, then take that frame."


class Lab(QWidget):
    """It follows a paused source. Of a camera, it keeps the frame that was taken."""

    def __init__(self, context: Context, modes: Modes) -> None:
        super().__init__(context.window, Qt.WindowType.Window)
        self.setWindowTitle("Lab – aamtrack")
        self.resize(*SIZE)
        self._context, self._engine, self._modes = context, context.engine, modes
        self._taken: Result | None = None
        self._engine.source_changed.connect(lambda: setattr(self, "_taken", None))
        self._asked: tuple[Result | None, Settings | None] = None, None
        self._is_preparing = False
        self.subject: Subject | None = None
        self.heading, take = (
            label(style="heading", wrap=True),
            QPushButton("Take the frame on show"),
        )
        take.clicked.connect(lambda: self.take_frame())
        self.tabs, self._pages = QTabBar(), QStackedWidget()
        self.tabs.setAccessibleName("Experiment")
        self.tabs.setObjectName("pages")
        self.tabs.setDrawBase(False)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        column = QVBoxLayout(self)
        column.addLayout(side_by_side(self.heading, take))
        column.addWidget(self.tabs, alignment=Qt.AlignmentFlag.AlignLeft)
        column.addWidget(self._pages, 1)
        preferences = context.preferences
        self.synthesis, self.fit = SynthesisPage(preferences), FitPage(preferences)
        self.convergence = ConvergencePage(context, modes)
        pages = {"Modes": self.synthesis, "Iterations": self.fit, "Papers' tests": self.convergence}
        for title, page in pages.items():
            self._pages.addWidget(page)
            self.tabs.addTab(title)
        self._pages.setEnabled(False)
        self.addActions([modes.flip, modes.mine, action(self, "Close the lab", self.close, "Esc")])
        preferences.theme.watch(self._apply_theme)
        self.tabs.setFocus()

    def take_frame(self) -> None:
        if (source := self._engine.source) is not None and not (source.live or source.finished):
            source.paused = True
        self._taken = self._engine.latest
        self.refresh()

    def refresh(self) -> None:
        engine, source = self._engine, self._engine.source
        self.convergence.refresh()
        if source is not None and (source.paused or source.finished):
            self._taken = engine.latest
        result, settings = self._taken, self._modes.settings_for(self._modes.chosen)
        if self._is_preparing or (result, settings) == self._asked:
            return
        self._asked, recorded = (result, settings), engine.recorded
        is_black = result and recorded and not recorded.has_picture(result.frame.index)
        if result is None or not result.faces or is_black:
            self._refuse(NO_FACE)
        else:
            self._is_preparing = True
            self._context.tasks.run(partial(_prepare, result, settings), self._use, self._refuse)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self.convergence.stop()
        super().closeEvent(event)

    def _use(self, prepared: tuple[Subject, Synthesizer]) -> None:
        subject, synthesizer = prepared
        self.subject, self._is_preparing, model = subject, False, subject.model
        kind = "The general model" if model.is_nonlinear else "Your model"
        kind = "The model of your face" if model.is_personal else kind
        self.heading.setText(f"{kind}, in {model.mode.title}")
        self._pages.setEnabled(True)
        self.synthesis.use(synthesizer)
        self.fit.use(subject)
        self.convergence.use(subject)

    def _refuse(self, message: str) -> None:
        self.subject, self._is_preparing = None, False
        self.heading.setText(sentence(message))
        self.convergence.stop()
        self._pages.setEnabled(False)

    def _apply_theme(self, name: str) -> None:
        self.fit.set_theme(theme_named(name))
        self.convergence.set_theme(theme_named(name))


def _prepare(result: Result, settings: Settings) -> tuple[Subject, Synthesizer]:
    """Off the window's thread, as kernels may have to compile."""
    model = Tracker.of(settings).model
    image, landmarks = result.frame.image, np.array(result.faces[0].landmarks, np.float64)
    if len(landmarks) != model.scheme.n_landmarks:
        raise AamtrackError("this frame has other points than the model in use; take another")
    if result.model is not None and result.model.is_personal:  # Or it would judge itself.
        general = result.model.general
        landmarks = general.fitter.fit(image, general.shape.completed(landmarks)).points
        landmarks = landmarks[: model.scheme.n_landmarks]
    synthesizer = Synthesizer(model, image, landmarks)
    synthesizer.picture()
    iterations(model, image, landmarks, (0, 0))
    return Subject(model, image, landmarks), synthesizer
