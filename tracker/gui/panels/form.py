"""What the settings panels share: a scrolling column of labelled controls."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QScrollArea,
    QSlider,
    QWidget,
)

from tracker.gui.controls import label
from tracker.gui.preferences import Preference


class Form(QScrollArea):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page = QWidget()
        page.setObjectName("form")
        self.rows = QFormLayout(page)
        self.rows.setContentsMargins(10, 4, 10, 10)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.rows.setVerticalSpacing(7)
        self.setWidget(page)

    def add_heading(self, text: str) -> None:
        heading = label(text, "heading")
        heading.setContentsMargins(0, 6, 0, 0)
        self.rows.addRow(heading)

    def add_hint(self, text: str) -> None:
        self.rows.addRow(label(text, "hint", wrap=True))


def side_by_side(first: QWidget, *others: QWidget) -> QHBoxLayout:
    row = QHBoxLayout()
    row.addWidget(first, 1)
    for widget in others:
        row.addWidget(widget)
    return row


def slider(
    name: str, preference: Preference[int], values: range, text: Callable[[int], str]
) -> QWidget:
    """With its value beside it. Unlike a spin box, it leaves the letter keys to the window."""
    bar, reading, both = QSlider(Qt.Orientation.Horizontal), label(style="hint"), QWidget()
    bar.setAccessibleName(name)
    bar.setRange(values[0], values[-1])
    bar.setTracking(False)  # A recording notes each change, so a drag counts as one.
    bar.sliderMoved.connect(lambda value: reading.setText(text(value)))
    reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("100% "))
    preference.watch(bar.setValue)
    preference.watch(lambda value: reading.setText(text(value)))
    bar.valueChanged.connect(preference.set)
    row = side_by_side(bar, reading)
    row.setContentsMargins(0, 0, 0, 0)
    both.setLayout(row)
    return both


def button_for(action: QAction) -> QPushButton:
    button = QPushButton(action.iconText())
    button.setToolTip(action.toolTip())
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button
