from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest

from helpers.annotated import write_image
from helpers.scenes import place, wall
from helpers.window import badges, press, tracked, until


def test_a_click_or_a_key_chooses_a_face_and_either_undoes_it(open_window, tmp_path):
    frame = wall()
    large = place(frame, at=(200, 240), width=150).mean(0)
    small = place(frame, "grace_hopper", at=(480, 240), width=100).mean(0)
    write_image(tmp_path / "two.png", frame)
    window = open_window(tmp_path / "two.png")
    window.preferences.mirror.set(True)
    canvas = window.centre.canvas

    def follows(centre, chosen):
        def is_so():
            found = [face.landmarks.mean(0) for face in window.engine.latest.faces]
            is_there = bool(found) and abs(found[0] - centre).max() < 15
            return is_there and ("Following the chosen" in badges(window)) == chosen

        until(is_so)

    def click(centre):
        point = QPointF(*canvas.placements()[0].apply(centre)).toPoint()
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=point)

    tracked(window)
    follows(large, chosen=False)
    click(small)
    follows(small, chosen=True)
    assert canvas.chosen_id == window.engine.latest.faces[0].id
    press(window, "K")
    follows(large, chosen=True)
    until(window.commands.selection.undo.isEnabled)
    press(window, "Shift+K")
    follows(large, chosen=False)
    click(large)
    follows(large, chosen=True)
    click(large)
    follows(large, chosen=False)
