"""What the user can ask for, by topic. Each class owns its actions and keeps them up to date."""

from tracker.gui.commands.calibration import GuidedCalibration, Neutral
from tracker.gui.commands.correcting import Correcting
from tracker.gui.commands.exporting import Exporting
from tracker.gui.commands.jobs import Jobs
from tracker.gui.commands.lab import LabCommand
from tracker.gui.commands.learning import Learning
from tracker.gui.commands.modes import Lighting, Modes, sync_tracker_settings
from tracker.gui.commands.overlays import Overlays
from tracker.gui.commands.playback import Playback
from tracker.gui.commands.profiles import Profiles
from tracker.gui.commands.recording import Recording
from tracker.gui.commands.selection import FaceSelection
from tracker.gui.commands.sending import Sending
from tracker.gui.commands.sessions import Sessions
from tracker.gui.commands.sources import Sources
from tracker.gui.context import Context
from tracker.gui.explorer.editing import Editing
from tracker.gui.explorer.state import Exploration
from tracker.gui.messages import Prompt


class Commands:
    def __init__(self, context: Context) -> None:
        self.sources = Sources(context)
        self.lighting = Lighting(context)
        self.modes = Modes(context, self.lighting.menu)
        sync_tracker_settings(context)
        self.neutral = Neutral(context)
        self.selection = FaceSelection(context)
        self.overlays = Overlays(context)
        self.sessions = Sessions(context, self.sources.open)
        self.recording = Recording(context, self.sessions, self.sources.open)
        self.playback = Playback(context, self.recording)
        self.jobs = Jobs(
            context, self.sources, self.recording, self.sessions, self.modes, self.lighting
        )
        self.exploration = Exploration(context)
        self.editing = Editing(context, self.exploration)
        self.recording.mark_replay = self.editing.add_marker
        self.exporting = Exporting(context, self.exploration)
        self.sending = Sending(context)
        self.profiles = Profiles(context, self.sending)
        self.calibration = GuidedCalibration(context, self.neutral, self.sending, self.profiles)
        self.learning = Learning(context, self.sources, self.modes, self.lighting, self.exploration)
        self.correcting = Correcting(context, self.exploration, self.jobs)
        self.lab = LabCommand(context, self.modes)
        learning, modes = self.learning, self.modes
        modes.more = [learning.start, modes.mine, learning.save, modes.open_face, self.lab.open]
        learning.start.triggered.connect(self.correcting.leave)
        self.sources.turn.triggered.connect(self.playback.show_again)

    @property
    def prompt(self) -> Prompt | None:
        return self.learning.prompt or self.calibration.prompt or self.neutral.prompt

    def skip_prompt(self) -> None:
        (self.learning if self.learning.prompt else self.calibration).skip()

    def cancel_prompts(self) -> None:
        self.learning.cancel()
        self.calibration.cancel()
        self.neutral.cancel()

    def refresh(self) -> None:
        for topic in vars(self).values():
            topic.refresh()
