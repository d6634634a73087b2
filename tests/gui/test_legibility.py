"""What must stay readable in either theme, on a small screen and on any skin."""

from itertools import pairwise

import numpy as np
import pytest
from PyQt6.QtCore import QRectF
from PyQt6.QtWidgets import QDialogButtonBox

from helpers.window import more_frames, pixels, press, tracked, until
from tracker.gui.panels.charts import PlotChooser
from tracker.sessions.overlay import Overlay


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_unticked_boxes_stand_out_and_buttons_have_no_dim_icon(open_window, theme):
    window = open_window()
    window.preferences.theme.set(theme)
    press(window, "Ctrl+P")
    chooser = window.findChild(PlotChooser)
    tree = chooser.tree
    row = tree.visualRect(tree.model().index(1, 0, tree.model().index(0, 0)))
    box = pixels(tree.viewport())[row.top() : row.bottom(), row.left() : row.left() + 17]
    assert np.ptp(box[..., 1]) > 100
    assert all(button.icon().isNull() for button in chooser.findChild(QDialogButtonBox).buttons())


def test_the_avatar_and_pose_panels_show_whole_in_the_first_size(open_window):
    window = open_window()
    tracked(window)
    for keys, panel in (("Ctrl+7", window.panels.avatar), ("Ctrl+8", window.panels.pose)):
        press(window, keys)
        more_frames(window, 10)
        assert window.height() == 720 and panel.verticalScrollBar().maximum() == 0
        assert panel.widget().width() <= panel.viewport().width()


def test_the_model_panels_captions_have_room_on_a_small_screen(open_window, still):
    """As on a screen of 1920 × 1080 at double scaling."""
    window = open_window(still)
    window.resize(960, 540)
    tracked(window)
    model = window.panels.model
    for mode, last in (
        ("i1i2i3", "I3"),
        ("distance-map", "Distance"),
        ("oriented-distance", "315°"),
    ):
        window.commands.modes.choose(mode)
        until(lambda last=last: last in model.cells())
        captions = []
        for name, cell in model.cells().items():
            width = model.fontMetrics().horizontalAdvance(name)
            captions.append(QRectF(cell.center().x() - width / 2, cell.bottom(), width, 9))
            assert QRectF(model.rect()).contains(captions[-1]) and cell.width() > 8
        assert not any(a.intersects(b) for a, b in pairwise(captions))


@pytest.mark.parametrize("part", ["mesh", "gaze"])
@pytest.mark.parametrize("skin", [(20, 25, 40), (200, 235, 255)])
def test_the_mesh_and_the_gaze_show_on_dark_and_bright_skin(open_window, still, part, skin):
    window = open_window(still)
    tracked(window)
    canvas = window.centre.canvas
    for name in Overlay._fields:
        getattr(window.preferences, name).set(False)
    plain = np.full((300, 400, 3), skin, np.uint8)
    canvas.panes = [canvas.panes[0]._replace(picture=lambda: plain)]
    before = pixels(canvas)
    getattr(window.preferences, part).set(True)
    assert (np.abs(pixels(canvas) - before)[..., 1] > 45).sum() > 150


def test_the_panels_have_their_width_at_first_and_after_a_reset_on_a_small_screen(open_window):
    window = open_window()
    tracked(window)
    assert window.panels.model.width() >= 325
    window.resize(960, 540)
    more_frames(window, 5)
    window.panels.arrange()
    more_frames(window, 5)
    assert window.panels.model.width() >= 325 and window.height() == 540
