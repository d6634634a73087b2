import pytest
from PyQt6.QtWidgets import QApplication, QCheckBox, QMenu, QSlider

from helpers.media import CARPHONE
from helpers.window import badges, control, pixels, press, tracked, until


def tab_stops(window):
    seen = []
    while len(seen) < 100:
        press(window, "Tab")
        if (stop := QApplication.focusWidget()) in seen:
            return
        seen.append(stop)
        yield stop
    pytest.fail("Tab never came round")


def test_every_tab_stop_is_in_view_and_shows_that_it_has_the_focus(open_window):
    window = open_window(CARPHONE)
    tracked(window)
    press(window, "Space")
    reached = set()
    for panel in range(2, 6):
        if panel > 2:
            press(window, f"Ctrl+{panel}")
        QApplication.processEvents()
        window.preferences.theme.set("light" if panel % 2 else "dark")
        accent = window.palette().link().color().getRgb()[2::-1]
        for stop in tab_stops(window):
            name = stop.accessibleName() or stop.property("text") or type(stop).__name__
            reached.add(name.rstrip("…"))
            assert window.rect().contains(stop.mapTo(window, stop.rect().center())), name
            top_edge = pixels(stop)[1, 6:-6]
            assert (top_edge == accent).all(), name
    assert reached >= {"Mode", "Record", "Position", "Track the whole file", "Steadiness"}
    assert reached >= {"Rate", "Save the video too", "Send", "Float or dock", "Choose plots"}


def test_a_focused_control_gets_its_own_keys_until_escape(open_window):
    window = open_window(CARPHONE)
    window.preferences.loop.set(True)
    tracked(window)
    source, preferences = window.engine.source, window.preferences
    press(window, "Ctrl+3")
    assert QApplication.focusWidget().accessibleName() == "Number of faces"
    press(window, "Tab")
    assert QApplication.focusWidget() is control(window, "Steadiness", QSlider)
    for keys, percent in (("Left", 99), ("Home", 0), ("End", 100)):
        press(window, keys)
        assert preferences.steadiness_percent.value == percent
    next(stop for stop in tab_stops(window) if isinstance(stop, QCheckBox))
    press(window, "Space")
    assert preferences.fov_known.value and not source.paused
    press(window, "Esc")
    press(window, "Space")
    assert preferences.fov_known.value and source.paused
    until(lambda: "PAUSED" in badges(window))


def test_no_menu_has_two_entries_with_one_letter(open_window):
    window = open_window()
    tracked(window)
    clashes = []
    for menu in (window.menuBar(), *window.findChildren(QMenu)):
        texts = (entry.text().replace("&&", "") for entry in menu.actions())
        letters = [text.partition("&")[2][:1].lower() for text in texts if "&" in text]
        clashes += [(menu.property("title"), each) for each in letters if letters.count(each) > 1]
    assert not clashes
