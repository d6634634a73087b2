"""What the parts of the window share."""

from dataclasses import dataclass

from PyQt6.QtWidgets import QWidget

from tracker.gui.engine import Engine
from tracker.gui.messages import Banner
from tracker.gui.preferences import Preferences
from tracker.gui.tasks import TaskRunner


@dataclass(frozen=True)
class Context:
    window: QWidget
    """The parent of actions and dialogs."""
    engine: Engine
    preferences: Preferences
    banner: Banner
    tasks: TaskRunner
