import struct

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QToolButton

from helpers.window import control, press, tracked, until
from tracker.streams import check_address
from tracker.streams.programs import PROGRAMS


def choose(window, name):
    next(e for e in window.panels.send_menu.actions() if e.text().startswith(name)).trigger()
    return window.panels.output


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_an_address_is_sound_and_its_instructions_name_its_port(program):
    check_address(program.url)
    if "127.0.0.1" in program.url:
        assert program.url.partition("?")[0].rpartition(":")[2] in program.setup


def test_a_program_from_the_toolbar_shows_its_instructions_and_sends_nothing_yet(open_window):
    window = open_window()
    tracked(window)
    button = control(window, "Avatars & games", QToolButton)
    assert button.isVisible() and button.menu() is window.panels.send_menu
    for program in PROGRAMS:
        output = choose(window, program.name)
        assert (output.address.text(), output.setup.text()) == (program.url, program.setup)
        assert output.program.currentText().startswith(program.name) and output.send.hasFocus()
        until(lambda shown=output.setup: shown.visibleRegion().boundingRect() == shown.rect())
    assert not window.commands.sending.addresses
    assert choose(window, "Another").address.hasFocus() and not output.address.text()


def test_a_program_is_kept_through_a_typed_port_and_remembered(open_window, receiver):
    sock, url = receiver("openseeface")
    window = open_window()
    tracked(window)
    output = choose(window, "VTube Studio")
    output.address.setFocus()
    output.address.setSelection(len("openseeface://127.0.0.1:"), 5)
    QTest.keyClicks(output.address, url.rpartition(":")[2])
    assert output.address.text() == url
    QTest.keyClick(output.address, Qt.Key.Key_Return)
    until(lambda: window.commands.sending.streams)
    assert struct.unpack_from("<di2f", sock.recv(9999))[2:] == (640, 480)
    window.close()
    window = open_window()
    press(window, "Ctrl+5")
    assert window.panels.output.program.currentText().startswith("VTube Studio")
    window.panels.output.address.setText("opentrack://127.0.0.1:5000")
    assert "UDP over network" in window.panels.output.setup.text()
