"""What the user can ask for, by topic. Each class owns its actions and keeps them up to date."""

from tracker.gui.commands.exporting import Exporting
from tracker.gui.commands.modes import Modes
from tracker.gui.commands.overlays import Overlays
from tracker.gui.commands.playing import Playing
from tracker.gui.commands.recording import Recording
from tracker.gui.commands.sources import Sources
from tracker.gui.commands.tuning import Tuning
from tracker.gui.context import Context


class Commands:
    def __init__(self, context: Context) -> None:
        self.sources = Sources(context)
        self.modes = Modes(context)
        self.tuning = Tuning(context)
        self.overlays = Overlays(context)
        self.playing = Playing(context, self.sources)
        self.recording = Recording(context, self.sources.open)
        self.exporting = Exporting(context, self.recording)

    def refresh(self) -> None:
        for topic in vars(self).values():
            topic.refresh()
