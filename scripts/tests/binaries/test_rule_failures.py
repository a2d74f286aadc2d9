"""The rules catch faults under load, and streamgauge-check describes a faulty runtime well."""

import json
import os
import pty
import re
import subprocess

import pytest
from built import BUILD, ROOT, check, run, with_status

FAULTY = f"--plugin={BUILD}/testing/faulty_plugin.so"
LOAD_FAULTS = re.findall(
    r'\bis\("(.+?)"\)', (ROOT / "runtime/plugins/tests/load_faults.cpp").read_text()
)


def failure(fault, rule, *arguments):
    status, rules = check(
        "streamgauge-check", FAULTY, f"--filter=^{rule}$", *arguments, STREAMGAUGE_FAULT=fault
    )
    assert (status, rules[rule]["status"]) == (1, "fail"), rules
    return rules[rule]["detail"]


@pytest.mark.parametrize("fault", LOAD_FAULTS)
def test_a_fault_under_load_is_caught_by_a_wrong_result(fault):
    # A rule ends at its first finding. The effort only keeps a busy machine from cutting it short.
    detail = failure(fault, fault.partition("/")[0], "--effort=30")
    assert not re.search("hung|crashed|timed out", detail), detail


def test_every_rule_under_load_has_a_planted_fault():
    listed = run("streamgauge-check", "--list", r"--filter=^(load|rare)\.").stdout
    assert set(re.findall(r"^\| `(\S+)`", listed, re.M)) == {f.split("/")[0] for f in LOAD_FAULTS}


def test_a_slow_device_reaches_the_time_limit_and_the_summary_says_so():
    arguments = [FAULTY, "--filter=rare.stream-sync", "--verbose"]
    done = run("streamgauge-check", *arguments, STREAMGAUGE_FAULT="slow-synchronize")
    assert done.returncode == 0
    assert re.search(r"\d+ of 8000 rounds, until the time limit", done.stdout)
    assert done.stdout.endswith("--thorough extends: rare.stream-sync\n")


def test_thorough_repeats_fifty_times_as_often():
    _, rules = check("streamgauge-check", "--device=host", "--filter=deep-launches", "--thorough")
    assert rules["load.deep-launches"]["detail"] == "100 rounds"


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("query-blocks", "stream.query"),
        ("wait-blocks", "wait.async"),
        ("gate-blocks", "order.async"),
    ],
)
def test_a_call_that_blocks_fails_even_without_a_promise_of_overlap(fault, rule):
    assert "blocked until the gate timed out" in failure(fault, rule, "--patience=0.5")


def test_a_hang_in_the_cleanup_does_not_replace_the_finding():
    detail = failure("destroy-hangs-and-done", "stream.query", "--patience=0.5")
    assert "happened: it is done\nafterwards, while cleaning up (destroy A): it hung" in detail


def test_a_hang_in_the_cleanup_is_not_blamed_on_the_last_step():
    detail = failure("destroy-hangs", "stream.fresh", "--patience=0.5")
    assert "expected: cleaning up (destroy A) returns\nhappened: it hung" in detail


def test_a_first_gate_that_hangs_is_named():
    done = run("streamgauge-check", FAULTY, "--patience=0.1", STREAMGAUGE_FAULT="gate-hangs")
    assert done.returncode == 2
    assert "faulty:0 was opened, but its first gate failed: it hung" in done.stderr


def test_a_devices_fault_is_not_counted_against_the_runtime():
    arguments = [FAULTY, "--filter=^cache.record-stream$"]
    _, rules = check("streamgauge-check", *arguments, STREAMGAUGE_FAULT="events-always-complete")
    (rule,) = rules.values()
    assert (rule["status"], rule["subject"]) == ("fail", "device")
    assert "free P, which may record an event on B" in rule["detail"]
    assert "which queries the events" in rule["detail"]


@pytest.mark.parametrize("fault", ["wait-hangs", "wait-crashes"])
def test_a_random_program_that_does_not_finish_is_shrunk(fault):
    detail = failure(fault, "random.programs", "--patience=0.5")
    assert len(re.findall(r"^ +#\d+ thread", detail, re.M)) == 1
    assert "wait on event" in detail


def test_an_inverted_priority_range_is_named():
    _, rules = check("streamgauge-check", FAULTY, "--filter=^prio", STREAMGAUGE_FAULT="inverted")
    assert list(with_status(rules, "fail")) == ["prio.range"]
    assert all("inverted" in rule["detail"] for rule in rules.values())


def test_only_failures_and_a_summary_are_printed_by_default():
    arguments = [FAULTY, r"--filter=^(fresh\.|event.query$|legacy.waits)"]
    lines = run("streamgauge-check", *arguments, STREAMGAUGE_FAULT="events-always-complete").stdout
    assert re.findall(r"^(pass|fail|skip) +(\S+)", lines, re.M) == [("fail", "event.query")]
    assert "Rules about faulty:0: 3 pass, 1 fail, 1 skip\n" in lines
    assert lines.endswith("Skipped 1: the plugin has no stream_create_blocking\n")
    assert run("streamgauge-check", *arguments, "--verbose").stdout.count("\npass ") == 4


def test_a_terminal_shows_progress_and_the_output_stays_clean():
    screen, terminal = pty.openpty()
    command = [BUILD / "bin/streamgauge-check", "--device=host", "--filter=^fresh", "--format=json"]
    output = subprocess.check_output(command, stderr=terminal)
    assert len(json.loads(output)["checks"]) == 3
    os.write(terminal, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 4096)
    assert b"Checking rule 3 of 3: fresh.wait\r\x1b[K" in shown
    os.close(screen)
    os.close(terminal)
