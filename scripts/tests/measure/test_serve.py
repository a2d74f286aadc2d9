"""The client of `streamgauge-bench --serve`."""

import json

import pytest
from staged_binaries import CASES, Stage

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.serve import CaseLostError, Server


def test_the_command_may_have_a_prefix(tmp_path):
    stage = Stage(tmp_path / "bin", skip={"a/two": "no gates"})
    with Server(["env", "FAKE_NS=42", stage.bench, "--device=host:1"]) as server:
        assert server.device == "host:1"
        assert [case["skip"] for case in server.cases] == [None, "no gates", None]
        reply = server.measure("a/one", 0.001)
    assert (reply.real_ns, reply.error, reply.row["seconds"]) == (42, None, 0.001)
    assert not stage.survivors()


def test_lines_printed_by_a_profiler_are_skipped(tmp_path):
    stage = Stage(tmp_path / "bin", faults={"start": ["chatter", 1], "a/one": ["chatter", 1]})
    with Server([stage.bench]) as server:
        assert [server.measure(name, 0.001).real_ns for name in CASES] == [100] * 3


@pytest.mark.parametrize(
    ("fault", "timeout", "message"),
    [
        ("crash", 60, r"a/two crashed \(Killed\): free\(\): invalid pointer"),
        ("hang", 0.3, r"a/two hung: no answer within 0.302 s"),
    ],
)
def test_a_crash_or_hang_names_its_case(tmp_path, fault, timeout, message):
    stage = Stage(tmp_path / "bin", faults={"a/two": [fault, 1]})
    with Server([stage.bench], case_timeout=timeout) as server:
        with pytest.raises(CaseLostError, match=message):
            server.measure("a/two", 0.001)
        assert not stage.survivors()


@pytest.mark.parametrize(
    ("script", "timeout", "message"),
    [
        ({"faults": {"start": ["refuse", 1]}}, 60, "^the driver is gone$"),
        ({"faults": {"start": ["crash", 1]}}, 60, "streamgauge-bench crashed"),
        ({"faults": {"start": ["hang", 1]}}, 0.3, "hung: not ready after 0.3 s"),
        ({"protocol": 2}, 60, "uses protocol 2, not 1"),
    ],
)
def test_a_failed_start_is_explained(tmp_path, script, timeout, message):
    stage = Stage(tmp_path / "bin", **script)
    with pytest.raises(StreamgaugeError, match=message):
        Server([stage.bench], start_timeout=timeout)
    assert not stage.survivors()


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(StreamgaugeError, match=r"cannot start .*absent: No such file"):
        Server([str(tmp_path / "absent")])


def test_a_banner_without_a_newline_does_not_hide_the_greeting(tmp_path):
    stage = Stage(tmp_path / "bin")
    with Server(
        ["sh", "-c", """printf '{"starting... '; exec "$@" """, "sh", stage.bench]
    ) as server:
        assert [case["name"] for case in server.cases] == CASES


def test_a_crash_is_reported_although_a_helper_keeps_the_output_open(tmp_path):
    stage = Stage(tmp_path / "bin", faults={"a/two": ["crash", 1]})
    with (
        Server(["sh", "-c", 'sleep 600 & exec "$@"', "sh", stage.bench]) as server,
        pytest.raises(CaseLostError, match="a/two crashed"),
    ):
        server.measure("a/two", 0.001)


def test_the_median_repetition_is_the_sample():
    rows = [{"run_type": "iteration", "real_time": ns} for ns in (9, 1, 5)]
    rows += [{"run_type": "aggregate", "real_time": 0}] * 4
    greeting = {"protocol": 1, "device": "x:0", "device_kind": "cpu", "cases": []}
    script = 'echo "$1"; read -r _; echo "$2"'
    command = ["sh", "-c", script, "sh", json.dumps(greeting), json.dumps({"benchmarks": rows})]
    with Server(command) as server:
        assert server.measure("a", 0.001).real_ns == 5


@pytest.mark.parametrize(("own", "requested"), [("0.25", 0.25), ("2s", 2), ("100x", 0.001)])
def test_the_commands_own_time_is_requested(own, requested):
    greeting = {"protocol": 1, "device": "x:0", "device_kind": "cpu", "cases": []}
    script = """echo "$1"; read -r _ s; printf '{"benchmarks": [{"real_time": %s}]}\\n' "$s" """
    flags = ["--benchmark_min_time=9", f"--benchmark_min_time={own}"]
    with Server(["sh", "-c", script, "sh", json.dumps(greeting), *flags]) as server:
        assert server.measure("a", 0.001).real_ns == requested
