"""Child processes: their output, their timeouts and their clean-up."""

import subprocess

import pytest
from staged_binaries import has_ended

from streamgauge.child import Child, capture
from streamgauge.errors import StreamgaugeError


def test_capture_returns_the_output_and_the_exit():
    output, exited = capture(["sh", "-c", "printf 'a\\nb'; echo why >&2; exit 3"], 60)
    assert (output, str(exited)) == ("a\nb", "exited with status 3: why")


def test_capture_has_a_timeout():
    with pytest.raises(StreamgaugeError, match="sleep hung"):
        capture(["sleep", "600"], 0.05)


def test_an_interruption_while_a_child_starts_ends_its_whole_group(monkeypatch):
    command, pids = ["sh", "-c", "sleep 60 & echo $$ $!; wait"], []
    popen = subprocess.Popen

    def interrupted_popen(arguments, **options):
        process = popen(arguments, **options)
        if arguments == command:
            pids.extend(map(int, process.stdout.readline().split()))
            raise KeyboardInterrupt
        return process

    monkeypatch.setattr(subprocess, "Popen", interrupted_popen)
    with pytest.raises(KeyboardInterrupt):
        Child(command)
    assert [has_ended(pid) for pid in pids] == [True, True]
