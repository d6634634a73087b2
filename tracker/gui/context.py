"""What the parts of the window share."""

from dataclasses import dataclass

from PyQt6.QtWidgets import QWidget

from tracker.gui.background import Background
from tracker.gui.banner import Banner
from tracker.gui.engine import Engine
from tracker.gui.preferences import Preferences


@dataclass(frozen=True)
class Context:
    window: QWidget
    """The parent of actions and dialogs."""
    engine: Engine
    preferences: Preferences
    banner: Banner
    background: Background
