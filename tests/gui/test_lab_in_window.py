import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QSlider

from helpers.window import control, pixels, press, tracked, until

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def window(open_window, talking):
    window = open_window(talking)
    tracked(window)
    return window


def open_lab(window, page=0):
    until(window.commands.lab.open.isEnabled)
    press(window, "B")
    lab = until(lambda: window.commands.lab.window)
    QTest.qWait(400)  # For a frame that was on its way as the file paused.
    until(lambda: lab.subject and lab.subject.image is window.engine.latest.frame.image)
    until(lab.isActiveWindow)
    for _ in range(page):
        press(lab, "Right")
    return lab


def test_each_kind_of_slider_moves_the_face_and_the_privacy_view_hides_it(window):
    lab = open_lab(window)
    assert window.engine.source.paused
    picture = lab.synthesis.picture
    first = pixels(picture)
    for kind in ("Shape", "Texture", "Combined"):
        before = pixels(picture)
        control(lab, f"{kind} mode 1", QSlider).setFocus()
        press(lab, "End")
        assert np.abs(pixels(picture) - before).mean() > 1
    while QApplication.focusWidget().property("text") != "This frame":
        press(lab, "Tab")
    press(lab, "Space")
    assert (pixels(picture) == first).all()
    press(lab, "F")
    until(lambda: lab.subject.model.mode.name == "distance-map")

    window.preferences.private.set(True)
    for view in (picture, lab.fit.view, lab.fit.residual):
        before = pixels(view)
        view.image = view.pixels = np.full((300, 400, 3), 200, np.uint8)
        assert (pixels(view) == before).all()


def test_a_dragged_fit_of_the_learned_face_steps_back(window):
    press(window, "Shift+Y")
    until(lambda: window.engine.latest.model.is_personal)
    lab = open_lab(window, 1)
    page, view = lab.fit, lab.fit.view
    assert lab.subject.model.is_personal and "your face" in lab.heading.text()
    before, middle = view.placement().apply(view.points), view.rect().center()
    QTest.mousePress(view, LEFT, pos=middle)
    QTest.mouseMove(view, middle + QPoint(8, -20))
    QTest.mouseRelease(view, LEFT, pos=middle + QPoint(8, -20))
    dragged = view.placement().apply(view.points)
    assert dragged - before == pytest.approx(np.tile((8, -20), (68, 1)), abs=0.1)
    press(lab, "Up")
    assert (view.placement().apply(view.points) - dragged)[:, 1].max() < -1

    start, residual = np.abs(view.points - view.reference).mean(), pixels(page.residual)
    press(lab, "Tab")
    press(lab, "End")
    assert np.abs(view.points - view.reference).mean() < start / 3
    assert (pixels(page.residual) != residual).any()
    errors = page.curves[0].getData()[1]
    assert len(errors) == len(page.steps) > 2 and errors[-1] < errors[0] / 2


def test_the_papers_tests_run_on_the_ticked_modes_by_keyboard(window):
    lab = open_lab(window, 2)
    page = lab.convergence
    while (stop := QApplication.focusWidget()) is not page.run:
        assert stop.accessibleName() or stop.property("text")
        if stop in (page.boxes["gray"], page.boxes["distance-map"]):
            press(lab, "Space")
        press(lab, "Tab")
    press(lab, "Space")
    until(lambda: page.results)
    assert set(page.results) == {"i1i2i3", "gray"} and len(page.by_shift.listDataItems()) == 2
    assert page.results["i1i2i3"].by_displacement[2] == 1
    press(lab, "Esc")
    assert lab.isHidden()
