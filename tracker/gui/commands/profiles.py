"""Named profiles: using, saving and deleting them."""

from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QInputDialog

from tracker.errors import AamtrackError
from tracker.gui.commands.sending import Sending
from tracker.gui.context import Context
from tracker.gui.controls import action, ask
from tracker.profiles import Profile, delete_profile, load_profile, save_profile
from tracker.profiles.profile import profile_path
from tracker.results.face import Face
from tracker.results.rest import REST_COLUMNS
from tracker.results.views import ARKIT_NAMES
from tracker.streams import Tuning
from tracker.streams.tuning import LEAST_RANGE

NO_PROFILE = Profile("")


class Profiles:
    """Only Save writes, so an address that was tried once is never resumed unasked."""

    def __init__(self, context: Context, sending: Sending) -> None:
        self._context, self._sending = context, sending
        self.saved = NO_PROFILE
        """The one in use, as it is on disk."""
        window = context.window
        self.save = action(window, "Sa&ve profile", self._save, "Ctrl+S")
        self.save_as = action(window, "Save profile as…", self._ask_for_name)
        self.delete = action(window, "Delete profile", self._ask_to_delete)
        for command, text in (
            (self.save, "Save"),
            (self.save_as, "Save as…"),
            (self.delete, "Delete"),
        ):
            command.setIconText(text)

    @property
    def present(self) -> Profile:
        """What Save would write."""
        tuning, result = self._sending.tuning, self._context.engine.latest
        if result is not None and result.faces and self._context.engine.is_tracking:
            tuning = _with_neutral_of(result.faces[0], tuning)
        return replace(self.saved, tuning=tuning, streams=tuple(self._sending.addresses))

    def start(self, profile: Profile | None) -> None:
        """With this profile, or else the last one. This is the only place where sending resumes."""
        if profile is None:
            self.choose(self._context.preferences.profile.value)
        else:
            self._use(profile)
        for url in self.saved.streams if self.saved.resume_sending else ():
            self._sending.start(url)

    def choose(self, name: str) -> None:
        """An empty name is no profile."""
        try:
            self._use(load_profile(name) if name else NO_PROFILE)
        except AamtrackError as error:
            self._remember(self.saved)
            self._context.banner.error(str(error))

    def set_resuming(self, resumes: bool) -> None:
        """It is saved at once. Turning it on also saves the receivers that it is meant for."""
        streams = self.present.streams if resumes else self.saved.streams
        self._write(replace(self.saved, streams=streams, resume_sending=resumes))

    def refresh(self) -> None:
        self.delete.setEnabled(bool(self.saved.name))

    def _use(self, profile: Profile) -> None:
        self._remember(profile)
        self._sending.replace_all(profile.streams)
        self._sending.tune(profile.tuning)
        pipeline = self._context.engine.pipeline
        if profile.tuning.neutral and pipeline and pipeline.tracker.has_neutral:
            pipeline.clear_neutral()  # It would override the profile's.

    def _remember(self, profile: Profile) -> None:
        self.saved = profile
        self._context.preferences.profile.set(profile.name)

    def _save(self) -> None:
        if self.saved.name:
            self._store(self.present)
        else:
            self._ask_for_name()

    def _ask_for_name(self) -> None:
        window = self._context.window
        name, agreed = QInputDialog.getText(window, "Save the profile", "Name:")
        if not agreed:
            return
        try:
            path = profile_path(name)
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return
        store = partial(self._store, replace(self.present, name=path.stem, resume_sending=False))
        if path.exists():
            ask(window, f"Replace the profile “{path.stem}”?", "Replace", store)
        else:
            store()

    def _store(self, profile: Profile) -> None:
        if self._write(profile):
            self._sending.tune(profile.tuning)
            self._context.banner.note(f"Saved the profile “{profile.name}”.")

    def _write(self, profile: Profile) -> bool:
        try:
            save_profile(profile)
        except AamtrackError as error:
            self._context.banner.error(str(error))
            return False
        self._remember(profile)
        return True

    def _ask_to_delete(self) -> None:
        name = self.saved.name
        question = f"Delete the profile “{name}”?"
        ask(self._context.window, question, "Delete", partial(self._delete, name))

    def _delete(self, name: str) -> None:
        try:
            delete_profile(name)
            self._remember(NO_PROFILE)
        except AamtrackError as error:
            self._context.banner.error(str(error))


def _with_neutral_of(face: Face, tuning: Tuning) -> Tuning:
    """Copy the face's neutral into the tuning: its pose, and the low end of each range."""
    if face.neutral is None or face.rest is None:
        return tuning
    ranges = dict(tuning.ranges)
    for column, rest in zip(REST_COLUMNS, face.rest.tolist(), strict=True):
        if column.name in ARKIT_NAMES and rest >= 0:  # Not NaN.
            low, high = round(rest, 3), ranges.get(column.name, (0.0, 1.0))[1]
            ranges[column.name] = low, round(max(high, low + LEAST_RANGE), 3)
    return replace(tuning, neutral=face.neutral, ranges=ranges)
