"""What is drawn over the picture. None of it changes a result."""

from tracker.gui.context import Context
from tracker.gui.controls import action, toggle


class Overlays:
    def __init__(self, context: Context) -> None:
        self._engine, self._preferences = context.engine, context.preferences
        self.toggles = {
            name: toggle(
                context.window,
                text,
                getattr(context.preferences, name),
                key=key,
                tooltip=tooltip,
                icon=name,
            )
            for name, text, key, tooltip in (
                ("points", "&Points", "P", "Landmarks; orange rings are out of sight"),
                ("contours", "&Contours", "O", "Outlines of the jaw, brows, nose, eyes and lips"),
                ("mesh", "M&esh", "G", "The triangles that warp the face to its texture"),
                ("axes", "&Axes", "A", "Head pose: red across, green up, blue forward"),
                ("ids", "&IDs", "I", "Each face's id and confidence"),
                ("mirror", "&Mirror", "H", "Flip the preview only; no output changes"),
            )
        }
        self.gaze = toggle(context.window, "Irises and ga&ze", context.preferences.gaze, key="E")
        self.private = toggle(
            context.window,
            "Pri&vacy view",
            context.preferences.private,
            key="V",
            tooltip="Hide the camera's picture everywhere, and show only the mesh or the puppet",
        )
        self.clean_window = action(
            context.window,
            "Clean &window for OBS",
            lambda: None,
            "Shift+V",
            "Only the mesh or the puppet, on a plain colour, in a window of its own",
        )
        self.clean_window.setCheckable(True)
        self.puppet = action(context.window, "P&uppet in place of the mesh", self._flip_puppet, "U")
        self.puppet.setCheckable(True)
        context.preferences.puppet.watch(self.puppet.setChecked)

    def refresh(self) -> None:
        result = self._engine.latest
        if result is not None and result.faces:
            self.toggles["axes"].setEnabled(result.faces[0].pose is not None)
            self.gaze.setEnabled(result.faces[0].irises is not None)

    def _flip_puppet(self) -> None:
        """The puppet needs the privacy view or the clean window, so turn the first on."""
        puppet, private = self._preferences.puppet, self._preferences.private
        if private.value or self.clean_window.isChecked():
            puppet.set(not puppet.value)
        else:
            puppet.set(True)
            private.set(True)
        self.puppet.setChecked(puppet.value)
