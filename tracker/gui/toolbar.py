"""The few commands that are always in view."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QResizeEvent
from PyQt6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from tracker.gui.commands import Commands

WITH_TEXT, ICON_ONLY = (
    Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
    Qt.ToolButtonStyle.ToolButtonIconOnly,
)


class Toolbar(QToolBar):
    """In a narrow window, buttons lose their text before any has to go."""

    def __init__(self, commands: Commands) -> None:
        super().__init__("Toolbar")
        self.setObjectName("Toolbar")
        self.setMovable(False)
        if (hide := self.toggleViewAction()) is not None:
            hide.setVisible(False)  # No menu would bring it back.
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(WITH_TEXT)
        popup = QToolButton.ToolButtonPopupMode
        self._add(commands.sources.current, "dropdown", commands.sources.menu, popup.InstantPopup)
        self.addSeparator()
        self.addWidget(commands.modes.box)
        compare = self._add(
            commands.modes.compare, "compare", commands.modes.compare_menu, popup.MenuButtonPopup
        )
        self.addSeparator()
        record = self._add(commands.recording.record, "record")
        record.setMinimumWidth(record.sizeHint().width() + 10)  # It must not move as it changes.
        mark = self._add(commands.recording.mark)
        space = QWidget()
        space.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(space)
        overlays = [self._add(toggle) for toggle in commands.overlays.toggles.values()]
        self._shrinking = [overlays, [mark, compare]]
        commands.sources.current.changed.connect(self._fit)
        if (modes := commands.modes.box.model()) is not None:
            modes.rowsInserted.connect(self._fit, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        for group in self._shrinking:
            for button in group:
                button.setToolButtonStyle(WITH_TEXT)
        for group in self._shrinking:
            if self.sizeHint().width() > self.width():
                for button in group:
                    button.setToolButtonStyle(ICON_ONLY)

    def _add(
        self,
        made: QAction,
        name: str = "",
        menu: QMenu | None = None,
        popup: QToolButton.ToolButtonPopupMode = QToolButton.ToolButtonPopupMode.DelayedPopup,
    ) -> QToolButton:
        self.addAction(made)
        button = self.widgetForAction(made)
        assert isinstance(button, QToolButton)
        button.setObjectName(name)
        button.setAccessibleName(made.iconText())
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setMenu(menu)
        button.setPopupMode(popup)
        return button
