"""Tracking a whole file, or a session again, at full speed into a new session."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QMenu

from tracker.errors import AamtrackError
from tracker.gui.commands.modes import Choice, Lighting, Modes, with_preferences
from tracker.gui.commands.recording import Recording
from tracker.gui.commands.sessions import Sessions
from tracker.gui.commands.sources import Sources
from tracker.gui.context import Context
from tracker.gui.controls import action, menu_text
from tracker.gui.tasks import Worker
from tracker.pipeline.jobs import Job
from tracker.sessions.recorder import Recorder
from tracker.settings import Settings
from tracker.sources.source import Source

STOP_WAIT_S = 30.0


class Jobs:
    """One at a time, in the background, with a tracker of its own."""

    def __init__(
        self,
        context: Context,
        sources: Sources,
        recording: Recording,
        sessions: Sessions,
        modes: Modes,
        lighting: Lighting,
    ) -> None:
        self._context, self._engine = context, context.engine
        self._sources, self._recording, self._sessions = sources, recording, sessions
        self._modes, self._lighting = modes, lighting
        self.job: Job | None = None
        self._worker: Worker | None = None
        window = context.window
        self.whole_file = action(
            window,
            "Track the &whole file",
            lambda: self.start(modes.chosen),
            "W",
            "Track every frame at full speed into a new session, and open it",
        )
        self.again_menu = QMenu("Track &again", window)
        self.again_menu.aboutToShow.connect(self._list_modes)
        self.cancel = action(window, "Stop tracking the file", self._stop, icon="close")
        context.preferences.record_video.changed.connect(lambda _: self._sync_video_setting())

    @property
    def progress(self) -> str:
        if (job := self.job) is None:
            return ""
        if job.source is None or not job.source.frame_count:
            return f"Tracking frame {job.frame_count}"
        return f"Tracking {100 * job.frame_count // job.expected_frames}%"

    def start(self, choice: Choice, settings: Settings | None = None) -> None:
        """Track the current file or session with this mode or model, or with `settings`."""
        engine, preferences = self._engine, self._context.preferences
        if (shown := engine.source) is None or self.job is not None:
            return
        try:
            source = self._sources.open_again()
            folder = self._sessions.new_folder(
                _subject(shown, choice, again=not engine.is_tracking)
            )
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        # A session's video already shows the light that it was recorded in.
        light = self._lighting.light if engine.is_tracking else None
        settings = replace(settings or self._modes.settings_for(choice), light=light)
        self.job = job = Job(
            source.name,
            record=folder,
            video=preferences.record_video.value,
            settings=with_preferences(preferences, settings),
            source=source,
        )
        if not (shown.finished or self._recording.is_on):
            shown.paused = True  # It would only slow the job.
        finish = partial(self._finish, job, shown)
        self._worker = self._context.tasks.run(job.run, finish, finish)
        self.refresh()

    def refresh(self) -> None:
        engine, source, free = self._engine, self._engine.source, self.job is None
        is_file = source is not None and engine.is_tracking and not source.live
        self.whole_file.setEnabled(free and is_file and engine.latest is not None)
        self.again_menu.setEnabled(free and bool(engine.recorded and engine.recorded.has_video))
        self.cancel.setEnabled(not free)
        self._sync_video_setting()  # It may have changed just as the job made its recorder.

    def close(self) -> None:
        """Waits, so that what was tracked is kept, as partial."""
        self._stop()
        if self._worker is not None and self.job is not None and self.job.files:
            self._worker.join(STOP_WAIT_S)

    def _sync_video_setting(self) -> None:
        if (job := self.job) is not None:
            job.video = self._context.preferences.record_video.value
            for file in job.files:
                if isinstance(file, Recorder):
                    file.saves_video = job.video

    def _stop(self) -> None:
        if self.job is not None:
            self.job.stop()

    def _list_modes(self) -> None:
        self.again_menu.clear()
        for choice, title in self._modes.choices.items():
            entry = action(self.again_menu, menu_text(title), partial(self.start, choice))
            self.again_menu.addAction(entry)

    def _finish(self, job: Job, shown: Source, failure: str | None) -> None:
        self.job, banner = None, self._context.banner
        problems = [*map(str, job.errors), *filter(None, [failure])]
        saved = next((file.path for file in job.files if file.frame_count), None)
        if saved is None or not job.is_done:
            kept = "nothing was saved"
            if job.partials:
                kept = f"what was tracked is kept in {job.partials[0]}"
                self._sessions.remember(job.partials[0])
            if problems:
                banner.error(problems[0] if "kept in" in problems[0] else f"{problems[0]}; {kept}")
            else:
                banner.note(f"Stopped; {kept}")
            return
        self._sessions.remember(saved)
        report = "; ".join([f"Saved {job.frame_count} frames in {saved}", *job.warnings[:2]])
        # Opening it would end a recording, or take away what the user has turned to since.
        if self._engine.source is shown and not self._recording.is_on:
            self._sources.open(saved)
            banner.note(report)
        else:
            banner.note(report, ("Replay", partial(self._sources.open, saved)), stays=True)


def _subject(source: Source, choice: Choice, *, again: bool) -> str:
    if again:
        return f"{source.name}_{Path(choice).stem}"
    return Path(source.name).stem if source.kind == "video" else source.name
