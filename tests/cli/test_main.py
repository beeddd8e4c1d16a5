import io
import sys

import numpy as np
import pytest

from glassexplore.cli import main


def run_main(monkeypatch, encoding, *arguments):
    """Run `main`. Return its exit status or message, and its stdout in `encoding`."""
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "argv", ["glassexplore", *map(str, arguments)])
    with pytest.raises(SystemExit) as end:
        main()
    return end.value.code, stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "ascii"])
@pytest.mark.parametrize("command", ["", "analyze", "inspect", "campaign", "reproduce foam"])
def test_help_survives_any_code_page(monkeypatch, encoding, command):
    status, printed = run_main(monkeypatch, encoding, *command.split(), "--help")
    assert not status
    assert "Usage: glassexplore" in printed


def test_output_keeps_characters_that_the_code_page_encodes(monkeypatch, tmp_path):
    points = np.random.default_rng(0).uniform(0, 9, (50, 2))
    np.savetxt(tmp_path / "пена.csv", points, delimiter=",", header="x,y", comments="")
    status, printed = run_main(monkeypatch, "cp1251", "inspect", tmp_path / "пена.csv")
    assert not status
    assert "пена.csv" in printed


def test_error_messages_escape_control_characters(monkeypatch, tmp_path):
    message, _ = run_main(monkeypatch, "utf-8", "inspect", tmp_path / "\x1b[2Jgone.csv")
    assert "gone.csv" in message
    assert "\x1b" not in message
