import pytest
from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QFileDialog,
    QLabel,
    QMessageBox,
    QSlider,
    QToolBar,
)

from helpers.window import drop, more_frames, pixels, press, start_recording, tracked, until
from tracker.gui.main_window import MainWindow
from tracker.gui.manual import Manual


def test_settings_and_panels_are_remembered(open_window):
    window = open_window()
    tracked(window)
    for keys in ("F", "H", "Ctrl+1"):
        press(window, keys)
    window.preferences.theme.set("light")
    window.preferences.max_faces.set(3)
    window.showNormal()  # On a small screen it starts maximized.
    window.resize(window.width(), 640)
    until(lambda: window.height() == 640)
    window.close()

    window = open_window()
    assert tracked(window).mode == "distance-map"
    assert window.engine.pipeline.tracker.max_faces == 3 and window.height() == 640
    assert window.centre.canvas.placements()[0].mirror
    assert window.panels.docks["Model"].isHidden()
    assert pixels(window.status).mean() > 200
    window.preferences.theme.set("dark")
    assert pixels(window.status).mean() < 60
    window.panels.arrange()
    assert not window.panels.docks["Model"].isHidden()


def test_a_panel_s_key_brings_it_to_the_front_and_then_hides_it(open_window):
    window = open_window()
    panel = window.panels.tracking.widget()
    assert panel.visibleRegion().isEmpty()
    press(window, "Ctrl+3")
    until(lambda: not panel.visibleRegion().isEmpty())
    press(window, "Ctrl+3")
    assert window.panels.docks["Tracking"].isHidden()


def test_damaged_settings_give_way_to_defaults(open_window, tmp_path):
    (tmp_path / "window.ini").write_text(
        "[tracking]\nmax_faces=99\nsteadiness=a, b\nmode=7\n[camera]\nsize=huge\n"
        "[output]\nrecent=[7]\n"
        "[window]\ngeometry=x\npanels=@ByteArray(\\x1)\n"
    )
    window = open_window()
    assert tracked(window).mode == "i1i2i3"
    tracker = window.engine.pipeline.tracker
    assert (tracker.max_faces, tracker.steadiness, window.banner.text) == (1, 1, "")


def test_a_bad_source_or_model_gets_a_message_and_the_window_stays_usable(open_window, tmp_path):
    window = open_window(tmp_path / "<h1>gone.mp4")
    assert "<h1>gone.mp4: " in window.banner.text  # Windows has its own words for such a name.
    until(lambda: "Choose a source" in window.centre.notice.text)
    press(window, "Ctrl+D")
    tracked(window)
    for name, cause in (("notes.mp4", "not a video"), ("model.npz", "damaged")):
        (tmp_path / name).write_text("words")
        drop(window, tmp_path / name)
        until(lambda cause=cause: cause in window.banner.text)
        assert tracked(window).mode == "i1i2i3"
    press(window, "Esc")
    assert not window.banner.text


def test_a_missing_model_at_the_start_falls_back_to_a_shipped_one(open_window, tmp_path):
    window = open_window(None, model=tmp_path / "gone.npz")
    assert tracked(window).mode == "i1i2i3"
    assert "gone.npz" in window.banner.text and window.banner.shows_error


def test_the_picture_dominates_and_everything_fits_a_small_screen(open_window, receiver):
    window = open_window(urls=[receiver("osc")[1]])
    tracked(window)
    window.showNormal()
    window.resize(1280, 720)
    until(lambda: window.centre.canvas.width() * window.centre.canvas.height() > 0.6 * 1280 * 720)
    box = window.commands.modes.box
    longest = max(box.fontMetrics().horizontalAdvance(box.itemText(i)) for i in range(box.count()))
    assert box.width() > longest + 30
    if len({box.fontMetrics().horizontalAdvance(letter) for letter in "iW"}) == 1:
        pytest.skip("this platform has no fonts, so text has no true width")
    window.resize(800, 600)
    start_recording(window)
    until(lambda: window.status.recording.isVisible() and window.status.sending.isVisible())
    mirror = window.commands.overlays.toggles["mirror"]
    until(lambda: window.findChild(QToolBar).widgetForAction(mirror).isVisible())
    for sign in (window.status.sending, window.status.recording):
        until(
            lambda sign=sign: sign.visibleRegion().boundingRect().width() >= sign.sizeHint().width()
        )
    window.panels.arrange()
    more_frames(window, 3)
    assert (window.width(), window.height()) == (800, 600)


def test_every_control_has_a_name_for_screen_readers(open_window):
    window = open_window()
    tracked(window)
    kinds = (QAbstractButton, QComboBox, QSlider)
    controls = [c for c in window.findChildren(kinds) if not c.objectName().startswith("qt_")]
    assert len(controls) > 30
    assert not [c for c in controls if not (c.accessibleName() or c.property("text"))]


def test_a_floating_panel_comes_back_above_the_window(open_window, stored):
    window = open_window()
    window.panels.docks["Model"].setFloating(True)
    window.close()
    window = MainWindow(stored())
    dock = window.panels.docks["Model"]
    assert not dock.isVisible()  # Whichever is shown last is on top.
    window.show()
    until(dock.isVisible)
    assert dock.isFloating() and dock.windowHandle().transientParent() is window.windowHandle()
    window.close()
    window.deleteLater()


def test_the_file_dialog_s_buttons_are_light_on_the_dark_theme(open_window, tmp_path):
    window = open_window()
    window.preferences.theme.set("dark")
    dialog = QFileDialog(window, directory=str(tmp_path))
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    dialog.show()
    for name in ("toParentButton", "newFolderButton", "listModeButton", "detailModeButton"):
        assert pixels(dialog.findChild(QAbstractButton, name)).min(axis=2).max() > 150
    dialog.close()


def test_help_opens_the_manual_and_its_links_lead_on(open_window):
    window = open_window()
    press(window, "Shift+F1")
    manual = window.findChild(Manual)
    assert manual.page.toPlainText().startswith("Walk 1")
    manual.page.anchorClicked.emit(QUrl("formats.md#sessions"))
    assert manual.page.textCursor().block().text() == "Sessions"
    assert manual.page.toPlainText().startswith(manual.contents.currentItem().text())
    manual.close()


def test_no_two_commands_share_a_key_and_help_lists_them(open_window):
    window = open_window()
    tracked(window)
    keys = [a.shortcut().toString() for a in window.findChildren(QAction) if a.shortcut()]
    assert len(keys) == len(set(keys)) > 30
    press(window, "F1")
    help_text = " ".join(t.text() for t in window.findChild(QMessageBox).findChildren(QLabel))
    assert "Flip between" in help_text and "Ctrl+Right" in help_text
