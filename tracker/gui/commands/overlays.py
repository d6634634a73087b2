"""What is drawn over the picture. None of it changes a result."""

from tracker.gui.context import Context
from tracker.gui.controls import action, toggle


class Overlays:
    def __init__(self, context: Context) -> None:
        self._engine = context.engine
        self.toggles = {
            name: toggle(
                context.window,
                text,
                getattr(context.preferences, name),
                key=key,
                tip=tip,
                glyph=name,
            )
            for name, text, key, tip in (
                ("points", "&Points", "P", "Landmarks; orange ones are covered or unsure"),
                ("contours", "&Contours", "O", "Outlines of the jaw, brows, nose, eyes and lips"),
                ("mesh", "M&esh", "G", "The triangles that warp the face to its texture"),
                ("axes", "&Axes", "A", "Head pose: red across, green up, blue forward"),
                ("ids", "&IDs", "I", "Each face's id and confidence"),
                ("mirror", "&Mirror", "H", "Flip the preview only; no output changes"),
            )
        }
        self.private = toggle(
            context.window,
            "Pri&vacy view",
            context.preferences.private,
            key="V",
            tip="Hide the camera's picture everywhere, and show only the mesh",
        )
        self.clean_window = action(
            context.window,
            "Clean &window for OBS",
            lambda: None,
            "Shift+V",
            "Only the mesh, on a plain colour, in a window of its own",
        )
        self.clean_window.setCheckable(True)

    def refresh(self) -> None:
        result = self._engine.latest
        if result is not None and result.faces:
            self.toggles["axes"].setEnabled(result.faces[0].pose is not None)
