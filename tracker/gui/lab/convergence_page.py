"""The papers' tests of convergence, against displacement and light, for the ticked modes."""

import threading
from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PyQt6.QtGui import QColor, QIcon, QPixmap
from PyQt6.QtWidgets import QCheckBox, QGridLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from tracker import Tracker
from tracker.errors import Cancelled
from tracker.evaluation.lab import DISPLACEMENTS, LIGHT_TITLES, Convergence, papers_tests
from tracker.gui.commands.modes import Choice, Modes
from tracker.gui.context import Context
from tracker.gui.controls import label, menu_text, sentence
from tracker.gui.lab.parts import Chart, Subject
from tracker.gui.theme import Theme
from tracker.settings import Settings

RUN, STOP = "Run the papers' tests", "Stop"
HINT = (
    "Fits start from eight directions, as the mean shape, and pass by Ionita's criterion. "
    "The pink points of the Iterations page are taken as the truth."
)
# They show on both themes.
COLOURS = (
    *("#2f7fe0", "#6fa524", "#17a06b", "#d6409f", "#8e6fe8", "#c4b000"),
    *("#e5484d", "#12a5b8", "#7c8594", "#f0700a", "#ad7f58", "#f08fa8"),
)


class ConvergencePage(QWidget):
    def __init__(self, context: Context, modes: Modes) -> None:
        super().__init__()
        self._context, self._modes = context, modes
        self._subject: Subject | None = None
        self._stopped: threading.Event | None = None
        """Of the run that is under way."""
        self._percent = 0
        self.results: Mapping[str, Convergence] = {}
        self.boxes: dict[Choice, QCheckBox] = {}
        self._colours: dict[str, str] = {}
        self._ticks = QVBoxLayout()
        self._ticks.setSpacing(0)
        self._add_boxes()
        self.run = QPushButton(RUN)
        self.run.clicked.connect(lambda: self.stop() if self._stopped else self._start())
        self._bar = QProgressBar()
        self._bar.setAccessibleName("Tests done")
        self._bar.setTextVisible(False)
        self.message = label(HINT, "hint", wrap=True)
        self.by_shift = Chart("% converged, by displacement", "% of the face's width")
        self.by_light = Chart("% converged, by light", "")
        self.by_shift.setXRange(0, 100 * DISPLACEMENTS[-1])
        self.by_light.setXRange(-0.5, len(LIGHT_TITLES) - 0.5, padding=0)
        self.by_light.getAxis("bottom").setTicks([list(enumerate(LIGHT_TITLES))])
        side = QVBoxLayout()
        side.addLayout(self._ticks)
        side.addWidget(self.run)
        side.addWidget(self._bar)
        side.addStretch()
        table = QGridLayout(self)
        table.addLayout(side, 0, 0, 3, 1)
        table.addWidget(self.message, 0, 1)
        for row, chart in enumerate((self.by_shift, self.by_light), 1):
            chart.setYRange(0, 100, padding=0.06)
            table.addWidget(chart, row, 1)
            table.setRowStretch(row, 1)
        table.setColumnStretch(1, 1)

    def use(self, subject: Subject) -> None:
        """Another mode keeps the results, which hold for this frame and this kind of model."""
        old, self._subject = self._subject, subject
        self._add_boxes()
        if (
            old is None
            or old.image is not subject.image
            or (old.model.is_personal != subject.model.is_personal)
        ):
            self.stop()
            self._draw({})

    def set_theme(self, theme: Theme) -> None:
        self.by_shift.set_theme(theme)
        self.by_light.set_theme(theme)

    def refresh(self) -> None:
        self._bar.setValue(self._percent if self._stopped else 0)
        self.run.setText(STOP if self._stopped else RUN)

    def stop(self) -> None:
        if self._stopped is not None:
            self._stopped.set()
        self._stopped = None
        self.refresh()

    def _add_boxes(self) -> None:
        """Each has its curve's colour, so they are the legend too."""
        ticked = [*self._modes.ticked(), self._modes.chosen]
        for n, (choice, title) in enumerate(self._modes.choices.items()):
            if choice not in self.boxes:
                self.boxes[choice] = box = QCheckBox(menu_text(title))
                self._colours[str(choice)] = colour = COLOURS[n % len(COLOURS)]
                swatch = QPixmap(10, 10)
                swatch.fill(QColor(colour))
                box.setIcon(QIcon(swatch))
                box.setChecked(choice in ticked)
                self._ticks.addWidget(box)

    def _start(self) -> None:
        ticked = [choice for choice, box in self.boxes.items() if box.isChecked()]
        self.message.setText(HINT if ticked else "Tick at least one mode.")
        if (subject := self._subject) is None or not ticked:
            return
        settings: dict[str, Settings] = {str(c): self._modes.settings_for(c) for c in ticked}
        self._stopped = stopped = threading.Event()
        self._percent = 0

        def advance(done: int, total: int) -> None:
            if stopped.is_set():
                raise Cancelled("the tests were stopped")
            self._percent = 100 * done // total

        def work() -> dict[str, Convergence]:
            models = {name: Tracker.of(each).model for name, each in settings.items()}
            n_points = len(subject.landmarks)
            alike = {name: m for name, m in models.items() if m.scheme.n_landmarks == n_points}
            return papers_tests(alike, subject.image, subject.landmarks, advance)

        def finish(outcome: Mapping[str, Convergence] | str) -> None:
            if stopped is not self._stopped:
                return
            self.stop()
            if isinstance(outcome, str):
                self.message.setText(sentence(outcome))
                return
            self._draw(outcome)
            if len(outcome) < len(settings):
                self.message.setText("Models with other points than the one in use are left out.")

        self._context.tasks.run(work, finish, finish)
        self.refresh()

    def _draw(self, results: Mapping[str, Convergence]) -> None:
        self.results, width = results, 0.8 / max(len(results), 1)
        self.by_shift.clear()
        self.by_light.clear()
        for n, (name, (by_displacement, by_light)) in enumerate(results.items()):
            colour = self._colours[name]
            # Earlier curves have larger dots, so that equal curves do not hide each other.
            size = 5 + 8 * (len(results) - 1 - n) / len(results)
            dots = {"symbolBrush": colour, "symbolPen": None, "symbolSize": size}
            shifts, pen = 100 * np.array(DISPLACEMENTS), pg.mkPen(colour, width=2)
            self.by_shift.plot(shifts, 100 * by_displacement, pen=pen, **dots)
            places = np.arange(len(by_light)) - 0.4 + (n + 0.5) * width
            self.by_light.addItem(
                pg.BarGraphItem(
                    x=places, height=100 * by_light, width=0.85 * width, brush=colour, pen=colour
                )
            )
        for n, chart in enumerate((self.by_shift, self.by_light)):
            rows = (f"{name}: {np.rint(100 * each[n]).tolist()}" for name, each in results.items())
            chart.setAccessibleDescription("; ".join(rows))
