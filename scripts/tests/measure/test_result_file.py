"""Saves a run's result file while signals arrive."""

import os
import signal

import pytest

from streamgauge.cli.signals import Signalled, signals_as_exceptions
from streamgauge.measure.result_file import ResultFile
from streamgauge.results import write


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(("module", "step"), [(os, "fsync"), (os, "link"), (write, "create")])
def test_a_signal_during_the_first_save_leaves_one_file(
    tmp_path, monkeypatch, number, module, step
):
    original = getattr(module, step)

    def signalled(*arguments):
        result = original(*arguments)
        signal.raise_signal(number)
        return result

    file = ResultFile("host:0", {}, {})
    inherited = signal.signal(number, signal.SIG_DFL)  # It is ignored under nohup.
    monkeypatch.setattr(module, step, signalled)
    with pytest.raises(Signalled), signals_as_exceptions():
        file.save(tmp_path)
    monkeypatch.undo()
    signal.signal(number, inherited)
    assert file.path == tmp_path / "host-0.json"
    file.save(tmp_path)
    assert list(tmp_path.iterdir()) == [file.path]
