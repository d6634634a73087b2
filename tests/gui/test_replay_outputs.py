"""What a replay sends, says and exports."""

import av
import numpy as np
import pytest

from helpers import results
from helpers.window import press, replayed, save_as, tracked, until
from tracker.results.result import Event
from tracker.sessions.overlay import Overlay
from tracker.streams import Stream


@pytest.mark.parametrize("scheme", ["opentrack", "vmc", "openseeface"])
def test_a_replay_sends_what_was_recorded(open_window, receiver, still, scheme):
    window = open_window(still)
    until(window.commands.jobs.whole_file.isEnabled)
    press(window, "W")
    replayed(window)
    until(lambda: window.engine.source.finished)
    sock, url = receiver(scheme)
    window.commands.sending.start(url)
    until(lambda: window.commands.sending.streams)
    press(window, "Home")
    assert any(sock.recv(9999))


def test_a_replays_frames_and_markers_go_out_in_order_after_a_seek(open_window, tmp_path):
    class Listener(Stream):
        heard = ()

        def write(self, result):
            self.heard += (result.frame.index,)

        def note(self, event):
            self.heard += (event.label,)

    items = [results.result(0), Event(5.01, "marker", "Go"), results.result(1), results.result(2)]
    window = open_window(results.record(tmp_path / "s", items))
    until(lambda: window.commands.playback.play.isEnabled() and window.engine.source.finished)
    window.engine.pipeline.attach(listener := Listener("test://"))
    press(window, "Space")
    until(lambda: len(listener.heard) == 4)
    assert listener.heard == (0, 1, "Go", 2)


def test_the_mode_box_names_a_replays_mode_and_then_the_users_again(open_window, stored, tmp_path):
    folder = results.record(tmp_path / "s", [results.result(0)])
    window = open_window(mode="distance-map")
    tracked(window)
    modes = window.commands.modes
    window.commands.sources.open(folder)
    replayed(window)
    assert modes.box.currentText() == "I1I2I3" and stored().mode.value == "distance-map"
    assert [entry.text() for entry in modes.menu.actions() if entry.isChecked()] == ["I1I2I3"]
    press(window, "Ctrl+D")
    tracked(window, "distance-map")
    assert modes.box.currentText() == "Distance map"


def test_an_exported_video_has_just_the_chosen_overlays(open_window, still, tmp_path, monkeypatch):
    window = open_window(still)
    face = tracked(window).faces[0]
    until(window.commands.jobs.whole_file.isEnabled)
    press(window, "W")
    replayed(window)
    picture = window.engine.latest.frame.image.astype(int)

    def drawn(chosen):
        """The x, y of what was drawn, above the caption."""
        for name in Overlay._fields:
            getattr(window.preferences, name).set(name == chosen)
        save_as(monkeypatch, path := tmp_path / f"{chosen}.mp4")
        until(window.commands.exporting.video.isEnabled)
        press(window, "Ctrl+Shift+E")
        until(lambda: path.name in window.banner.text)
        with av.open(str(path)) as video:
            image = next(video.decode(video=0)).to_ndarray(format="bgr24")
        return np.argwhere(np.abs(image - picture)[:-30, :, 1] > 35)[:, ::-1]

    assert len(drawn("nothing")) < 5
    parts = {name: drawn(name) for name in Overlay._fields}
    assert all(len(places) > 20 for places in parts.values())
    to_iris = np.linalg.norm(parts["gaze"][:, None] - face.irises, axis=2)
    assert np.median(to_iris.min(axis=1)) < 8 and set(to_iris.argmin(axis=1)) == {0, 1}
    assert np.median(parts["ids"][:, 1]) < face.landmarks[:, 1].min()
