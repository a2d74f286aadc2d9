"""The client of a live benchmark process, and the children behind it."""

import pytest
from staged_binaries import CASES, Stage

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.serve import CaseLostError, Server


def test_takes_any_command_prefix(tmp_path):
    stage = Stage(tmp_path / "bin", skip={"a/two": "no gates"})
    with Server(["env", "FAKE_NS=42", stage.bench, "--device=host:1"]) as server:
        assert server.device == "host:1"
        assert [case["skip"] for case in server.cases] == [None, "no gates", None]
        reply = server.measure("a/one", 0.001)
    assert (reply.real_ns, reply.error, reply.row["seconds"]) == (42, None, 0.001)
    assert not stage.survivors()


def test_passes_over_what_a_profiler_prints(tmp_path):
    stage = Stage(tmp_path / "bin", faults={"start": ["chatter", 1], "a/one": ["chatter", 1]})
    with Server([stage.bench]) as server:
        assert [server.measure(name, 0.001).real_ns for name in CASES] == [100] * 3


@pytest.mark.parametrize(
    ("fault", "limit", "message"),
    [
        ("crash", 60, r"a/two crashed \(Killed\): free\(\): invalid pointer"),
        ("hang", 0.3, r"a/two hung: no answer within 0.302 s"),
    ],
)
def test_names_the_case_that_was_lost(tmp_path, fault, limit, message):
    stage = Stage(tmp_path / "bin", faults={"a/two": [fault, 1]})
    with Server([stage.bench], case_timeout=limit) as server:
        with pytest.raises(CaseLostError, match=message):
            server.measure("a/two", 0.001)
        assert not stage.survivors()


@pytest.mark.parametrize(
    ("script", "limit", "message"),
    [
        ({"faults": {"start": ["refuse", 1]}}, 60, "^the driver is gone$"),
        ({"faults": {"start": ["crash", 1]}}, 60, "streamgauge-bench crashed"),
        ({"faults": {"start": ["hang", 1]}}, 0.3, "hung: not ready after 0.3 s"),
        ({"protocol": 2}, 60, "uses protocol 2, not 1"),
    ],
)
def test_a_failed_start_is_explained(tmp_path, script, limit, message):
    stage = Stage(tmp_path / "bin", **script)
    with pytest.raises(StreamgaugeError, match=message):
        Server([stage.bench], start_timeout=limit)
    assert not stage.survivors()


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(StreamgaugeError, match=r"cannot start .*absent: No such file"):
        Server([str(tmp_path / "absent")])


def test_capture_gives_output_and_ending():
    output, ending = capture(["sh", "-c", "printf 'a\\nb'; echo why >&2; exit 3"], 60)
    assert (output, str(ending)) == ("a\nb", "exited with status 3: why")


def test_capture_has_a_limit():
    with pytest.raises(StreamgaugeError, match="sleep hung"):
        capture(["sleep", "600"], 0.05)


def test_binaries_are_sought_in_order(tmp_path, monkeypatch):
    (tmp_path / "build").mkdir()
    places = [Stage(tmp_path / name) for name in ("chosen", "build/bin", "bin", "path")]
    monkeypatch.setattr(binaries, "ROOT", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path))
    with pytest.raises(StreamgaugeError, match="no streamgauge-bench in STREAMGAUGE_BIN"):
        binaries.find(binaries.BENCH)
    monkeypatch.setenv("STREAMGAUGE_BIN", str(tmp_path / "chosen"))
    for place in places:
        assert binaries.find(binaries.BENCH) == place.bench
        monkeypatch.delenv("STREAMGAUGE_BIN", raising=False)
        (place.folder / binaries.BENCH).unlink()
    with pytest.raises(StreamgaugeError, match="build it with scripts/setup"):
        binaries.find(binaries.BENCH)
