"""Ticking the measures to plot."""

from PyQt6.QtCore import QSortFilterProxyModel, Qt
from PyQt6.QtGui import QStandardItem, QStandardItemModel
from PyQt6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QTreeView, QVBoxLayout, QWidget

from tracker.gui.panels.charts import plottable
from tracker.gui.preferences import USUAL_PLOTS, Preference

State = Qt.CheckState


class PlotChooser(QDialog):
    """A tick takes effect at once. One on a heading counts for all below it."""

    def __init__(self, window: QWidget, plotted: Preference[list[str]]) -> None:
        super().__init__(window)
        self.setWindowTitle("Choose plots")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(340, 520)
        self._plotted = plotted
        self._items: list[QStandardItem] = []
        self._model = QStandardItemModel(self)
        for title, columns in plottable().items():
            heading = self._item(title, [column.name for column in columns])
            for column in columns if len(columns) > 1 else ():
                text = f"{column.label}  ({column.name})"
                same = column.label in ("", column.name)
                heading.appendRow(self._item(column.name if same else text, [column.name]))
            self._model.appendRow(heading)
        self._ticking = False
        self._show_ticks(plotted.value)
        plotted.changed.connect(self._show_ticks)
        self._model.itemChanged.connect(self._take_tick)

        found = QSortFilterProxyModel(self)
        found.setSourceModel(self._model)
        found.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        found.setRecursiveFilteringEnabled(True)
        found.setAutoAcceptChildRows(True)
        self.search, self.tree = QLineEdit(), QTreeView()
        self.search.setAccessibleName("Find a measure")
        self.search.setPlaceholderText("Find a measure")
        self.search.textChanged.connect(found.setFilterFixedString)
        self.search.textChanged.connect(self.tree.expandAll)
        self.tree.setAccessibleName("Measures")
        self.tree.setHeaderHidden(True)
        self.tree.setModel(found)
        self.tree.expandAll()
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Close | kinds.RestoreDefaults, self)
        buttons.rejected.connect(self.close)
        if (restore := buttons.button(kinds.RestoreDefaults)) is not None:
            restore.setAutoDefault(False)
            restore.clicked.connect(lambda: plotted.set(list(USUAL_PLOTS)))
        column_layout = QVBoxLayout(self)
        for widget in (self.search, self.tree, buttons):
            column_layout.addWidget(widget)

    def _item(self, text: str, names: list[str]) -> QStandardItem:
        item = QStandardItem(text)
        item.setCheckable(True)
        item.setEditable(False)
        item.setData(names)
        self._items.append(item)
        return item

    def _show_ticks(self, plotted: list[str]) -> None:
        self._ticking = True
        for item in self._items:
            ticked = [name in plotted for name in item.data()]
            item.setCheckState(State(any(ticked) + all(ticked)))
        self._ticking = False

    def _take_tick(self, item: QStandardItem) -> None:
        if not self._ticking:
            others = [name for name in self._plotted.value if name not in item.data()]
            self._plotted.set(others + (item.data() if item.checkState() == State.Checked else []))
