import av
import numpy as np
from PyQt6.QtWidgets import QApplication

from helpers.annotated import write_image
from helpers.media import portrait
from helpers.window import badges, pixels, press, replayed, save_as, tracked, until
from tracker.gui.view.figure import SKIN


def skin(bgr):
    """How many pixels are as red as the face is, and none of the window's own colours."""
    blue, green, red = np.moveaxis(np.asarray(bgr, int), -1, 0)
    return int(((red > green + 15) & (green > blue + 5) & (blue > 90) & (red < 250)).sum())


def test_the_privacy_view_shows_nothing_of_the_picture_anywhere(open_window, tmp_path, monkeypatch):
    write_image(tmp_path / "me.png", portrait()[:300, 60:460])
    window = open_window(tmp_path / "me.png")
    tracked(window)
    canvas, model = window.centre.canvas, window.panels.model
    assert skin(pixels(canvas)) > 10_000
    press(window, "V")

    def shows_only_the_mesh(pane_count):
        until(lambda: len(canvas.panes) == pane_count and "PRIVACY" in badges(window))
        until(lambda: window.inspector.view)
        before = pixels(canvas)
        canvas.panes = [pane._replace(picture=None) for pane in canvas.panes]
        assert (pixels(canvas) == before).all() and skin(before) < 100
        assert (before == SKIN.getRgb()[2::-1]).all(axis=2).sum() > 3000 and not model.pictures()

    shows_only_the_mesh(1)
    press(window, "C")
    shows_only_the_mesh(2)
    press(window, "W")
    replayed(window)
    shows_only_the_mesh(1)
    save_as(monkeypatch, tmp_path / "out.mp4")
    press(window, "Ctrl+Shift+E")
    until(lambda: "Exported" in window.banner.text)
    with av.open(str(tmp_path / "out.mp4")) as video:
        image = next(video.decode(video=0)).to_ndarray(format="bgr24")
    assert skin(image) < 20 and image[..., 1].max() > 150
    window.close()

    window = open_window(tmp_path / "me.png")
    canvas, model = window.centre.canvas, window.panels.model
    shows_only_the_mesh(1)


def test_the_clean_window_holds_the_mesh_on_its_colour_and_outlives_hiding(open_window):
    window = open_window()
    tracked(window)
    clean = window.clean_window
    assert not clean.isVisible()
    press(window, "Shift+V")
    window.hide()
    tracked(window)
    shown = pixels(clean)
    backdrop = (shown == (0, 255, 0)).all(axis=2)
    rows, columns = np.nonzero(~backdrop)
    assert clean.isVisible() and 0.7 < backdrop.mean() < 0.98 and skin(shown) == 0
    centre = window.engine.latest.faces[0].landmarks.mean(axis=0)
    assert np.abs((columns.mean(), rows.mean()) - centre).max() < 40
    window.preferences.backdrop.set("#0000ff")
    assert pixels(clean)[0, 0].tolist() == [255, 0, 0]
    clean.close()
    assert not window.commands.overlays.clean_window.isChecked()
    window.commands.overlays.clean_window.trigger()
    window.close()
    assert not any(each.isVisible() for each in QApplication.topLevelWidgets())
