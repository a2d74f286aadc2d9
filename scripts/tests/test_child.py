"""Child processes: their output, their timeouts and their clean-up."""

import contextlib
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest
from staged_binaries import has_ended

from streamgauge import child
from streamgauge.child import Child, capture
from streamgauge.errors import StreamgaugeError


def test_capture_returns_the_output_and_the_exit():
    output, exited = capture(["sh", "-c", "printf 'a\\nb'; echo why >&2; exit 3"], 60)
    assert (output, str(exited)) == ("a\nb", "exited with status 3: why")


def test_a_child_can_be_read_while_many_files_are_open():
    """A backfill with a large --window keeps several pipes open for each commit."""
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        for _ in range(1024):
            stack.enter_context(Path(os.devnull).open())
        assert capture(["echo", "a"], 60)[0] == "a\n"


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


def test_a_program_that_closes_its_output_keeps_its_whole_timeout(monkeypatch):
    monkeypatch.setattr(child, "_EXIT_TIMEOUT", 0.001)
    _, exited = capture(["sh", "-c", "exec >&- 2>&-; sleep 0.2; exit 3"], 60)
    assert exited.status == 3
    with pytest.raises(StreamgaugeError, match="sh hung"):
        capture(["sh", "-c", "exec >&- 2>&-; sleep 600"], 0.05)


@pytest.mark.parametrize("discard", [False, True])
def test_a_helper_that_keeps_the_output_open_is_not_waited_for(discard):
    command = ["sh", "-c", "sleep 600 & echo done; echo $! >&2"]
    output, exited = capture(command, 60, discard_output=discard)
    assert (output, exited.status) == ("" if discard else "done\n", 0)
    assert has_ended(int(exited.stderr))


def test_output_that_a_helper_forwards_after_the_exit_is_kept(monkeypatch):
    monkeypatch.setattr(child, "_LATE_OUTPUT", 60)
    helper = "while kill -0 $$ 2>&-; do sleep 0.01; done; echo late"
    assert capture(["sh", "-c", f"({helper}) & echo early"], 60)[0] == "early\nlate\n"


def test_a_child_that_was_killed_with_unread_output_can_be_finished(tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    hung = Child(["sh", "-c", 'echo unread; exec cat "$0"', str(gate)])
    with gate.open("w"):
        assert hung.kill() == hung.finish()


def test_a_flood_of_output_is_an_error_unless_it_is_discarded():
    with pytest.raises(StreamgaugeError, match="yes printed more than 32 MiB"):
        capture(["yes"], 60)
    _, exited = capture(["head", "-c", "40M", "/dev/zero"], 60, discard_output=True)
    assert exited.status == 0


def test_only_the_end_of_standard_error_is_kept():
    _, exited = capture(["sh", "-c", "yes | head -c 5M >&2; echo why >&2"], 60)
    assert (len(exited.stderr), exited.last_line) == (65536, "why")


def test_an_endless_line_is_returned_in_parts():
    zeros = Child(["cat", "/dev/zero"])
    part = zeros.read_line(time.monotonic() + 60)
    zeros.kill()
    assert 32 << 20 < len(part) < 33 << 20


DAEMON = ["sh", "-c", "setsid sh -c 'echo $$; exec sleep 60' & wait"]


def test_a_daemon_ends_with_the_child_that_started_it_and_with_no_other():
    children = [Child(DAEMON), Child(DAEMON)]
    first, second = (int(each.read_line(time.monotonic() + 60)) for each in children)
    for pid in first, second:
        wait_for_program(pid, "sleep")
    children[0].kill()
    assert has_ended(first)
    assert "zombie" not in Path(f"/proc/{second}/status").read_text()
    children[1].kill()
    assert has_ended(second)


def test_a_daemon_ends_when_this_process_is_killed():
    script = (
        f"from streamgauge.child import Child; daemon = Child({DAEMON!r});"
        "print(daemon.read_line(float('inf')), end='', flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        pid = int(parent.stdout.readline())
        wait_for_program(pid, "sleep")
        parent.kill()
    assert has_ended(pid)


def wait_for_program(pid, name):
    """A process has no environment to read while it changes to another program."""
    folder = Path(f"/proc/{pid}")
    while (folder / "comm").read_text() != f"{name}\n" or not (folder / "environ").read_bytes():
        os.sched_yield()
