"""Sliders that move the model's modes, and the face that follows."""

from functools import partial

import numpy as np
from PyQt6.QtWidgets import QGridLayout, QHBoxLayout, QPushButton, QWidget

from tracker.gui.controls import label
from tracker.gui.lab.parts import Picture
from tracker.gui.panels.form import Slider
from tracker.gui.preferences import Preferences
from tracker.tracking.synthesis import KINDS, Synthesizer

N_SLIDERS, STEPS_PER_DEVIATION, MOST_DEVIATIONS = 6, 10, 3
HINT = (
    "Each slider moves one principal component, in standard deviations. A combined mode changes "
    "shape and texture together. The three kinds add up."
)


class SynthesisPage(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._synthesizer: Synthesizer | None = None
        self._start = np.zeros(0)
        """The combined amounts that the sliders add to."""
        self.picture = Picture("Synthesized face", preferences)
        self.sliders: dict[str, list[Slider]] = {kind: [] for kind in KINDS}
        table, most = QGridLayout(), STEPS_PER_DEVIATION * MOST_DEVIATIONS
        table.addWidget(label(HINT, "hint", wrap=True), 0, 0, 1, len(KINDS))
        for column, kind in enumerate(KINDS):
            table.addWidget(label(f"{kind.title()} modes", "heading"), 1, column)
            for n in range(1, N_SLIDERS + 1):
                slider = Slider(f"{kind.title()} mode {n}", range(-most, most + 1), _deviations)
                slider.bar.setTracking(True)
                slider.bar.valueChanged.connect(self._draw)
                self.sliders[kind].append(slider)
                table.addWidget(slider, 1 + n, column)
        for column, (text, is_mean) in enumerate([("This frame", False), ("Mean face", True)]):
            table.addWidget(button := QPushButton(text), 2 + N_SLIDERS, column)
            button.clicked.connect(partial(self._reset, is_mean))
        table.setRowStretch(3 + N_SLIDERS, 1)
        table.setVerticalSpacing(12)
        row = QHBoxLayout(self)
        row.addWidget(self.picture, 2)
        row.addLayout(table, 3)

    def use(self, synthesizer: Synthesizer) -> None:
        self._synthesizer = synthesizer
        for kind, sliders in self.sliders.items():
            for n, slider in enumerate(sliders):
                slider.setEnabled(n < synthesizer.n_modes[kind])
        self._reset(False)

    def _reset(self, is_mean: bool, *_: object) -> None:
        synthesizer, self._synthesizer = self._synthesizer, None  # So that it is drawn only once.
        for sliders in self.sliders.values():
            for slider in sliders:
                slider.bar.setValue(0)
        if synthesizer is not None:
            self._synthesizer, self._start = synthesizer, synthesizer.closest * (not is_mean)
            self._draw()

    def _draw(self) -> None:
        if self._synthesizer is not None:
            shape, texture, combined = (
                np.array([slider.bar.value() for slider in sliders]) / STEPS_PER_DEVIATION
                for sliders in self.sliders.values()
            )
            amounts = self._start.copy()
            amounts[:N_SLIDERS] += combined[: len(amounts)]
            self.picture.show_pixels(self._synthesizer.picture(shape, texture, amounts, 320))


def _deviations(steps: int) -> str:
    return f"{steps / STEPS_PER_DEVIATION:+.1f}" if steps else "0"
