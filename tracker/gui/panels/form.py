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


class Slider(QWidget):
    """With its value beside it. Unlike a spin box, it leaves the letter keys to the window."""

    def __init__(self, name: str, values: range, text: Callable[[int], str]) -> None:
        super().__init__()
        self.bar = bar = QSlider(Qt.Orientation.Horizontal)
        bar.setAccessibleName(name)
        bar.setRange(values[0], values[-1])
        bar.setTracking(False)  # A recording notes each change, so a drag counts as one.
        reading = label(text(bar.value()), "hint")
        reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("100% "))
        for moved in (bar.sliderMoved, bar.valueChanged):
            moved.connect(lambda value: reading.setText(text(value)))
        row = side_by_side(bar, reading)
        row.setContentsMargins(0, 0, 0, 0)
        self.setLayout(row)


def slider(
    name: str, preference: Preference[int], values: range, text: Callable[[int], str]
) -> Slider:
    made = Slider(name, values, text)
    preference.watch(made.bar.setValue)
    made.bar.valueChanged.connect(preference.set)
    return made


def percent_or_off(percent: int) -> str:
    return f"{percent}%" if percent else "Off"


def button_for(action: QAction) -> QPushButton:
    button = QPushButton(action.iconText())
    button.setToolTip(action.toolTip())
    button.clicked.connect(action.trigger)
    button.setEnabled(action.isEnabled())
    action.enabledChanged.connect(button.setEnabled)
    return button
