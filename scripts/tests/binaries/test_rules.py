"""streamgauge-check passes correct back ends, and catches each planted fault by the right rule."""

import re

import pytest
from built import check, needs_cuda_build, run, with_status

# The faults are in benchmarks/tests/faulty_backend.cpp.
CAUGHT_BY = {
    "query-ignores-running": ("stream.query-running", "it is done"),
    "shared-flag": ("event.rerecord", "expected: E is pending"),
    "wait-follows-records": ("wait.snapshot", "stayed pending"),
    "wait-does-nothing": ("wait.orders", "expected: F is pending"),
    "wait-blocks-host": ("wait.async", "blocked until the gate timed out"),
    "events-always-complete": ("event.query", "it is done"),
    "stamps-at-enqueue": ("time.when-reached", "a reading from 50000.0"),
    "destroy-drops-work": ("stream.destroy-pending", "no mark has run"),
    "destroy-joins": ("stream.destroy-pending", "blocked until the gate timed out"),
    "device-sync-misses-streams": ("device.sync", "expected: the "),
    "error-reads-pending": ("err.query", "it succeeded"),
    "sync-uses-current-device": ("xdev.sync", "expected: the "),
    "event-sync-returns-early": ("event.sync", "expected: the "),
    "fresh-event-pending": ("fresh.query", "it is pending"),
    "elapsed-of-unrecorded": ("time.unrecorded", "it succeeded"),
    "wrong-time-unit": ("time.unit", "a reading from 1000.0"),
    "host-function-runs-at-once": ("host.order", "it sees only mark 1"),
    "launch-blocks": ("order.async", "blocked until the gate timed out"),
    "priority-forgotten": ("prio.kept", "it has 0"),
}
# These are found by a timeout, so they use a short one. The others must not reach it.
BY_TIMEOUT = {"wait-follows-records", "wait-blocks-host", "destroy-joins", "launch-blocks"}


def check_faulty(fault, *arguments):
    return check("faulty-check", "--device=faulty", *arguments, STREAMGAUGE_FAULT=fault)


@pytest.mark.parametrize("device", ["host:0", "host:1"])
def test_host_passes_more_than_sixty_rules_about_the_device(device):
    status, rules = check("streamgauge-check", f"--device={device}")
    assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
    assert sum(r["subject"] == "device" and r["status"] == "pass" for r in rules.values()) > 60


def test_immediate_skips_what_needs_a_gate_and_says_why():
    status, rules = check("streamgauge-check", "--device=immediate")
    assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
    assert rules["order.immediate"]["status"] == rules["random.programs"]["status"] == "pass"
    assert "runs in the caller" in with_status(rules, "skip")["wait.orders"]
    assert all(with_status(rules, "skip").values())


def test_ids_are_unique():
    ids = re.findall(r"^\| `(\S+)`", run("streamgauge-check", "--list").stdout, re.MULTILINE)
    assert len(ids) == len(set(ids)) > 100


def test_the_faulty_back_end_is_sound_without_a_fault():
    status, rules = check_faulty("none", "--effort=0.05")
    assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})


@pytest.mark.parametrize(
    ("fault", "rule", "words"),
    [
        *((fault, *expected) for fault, expected in CAUGHT_BY.items()),
        ("query-ignores-running", "stream.query-publishes", "it is done before that"),
        ("events-always-complete", "event.query-publishes", "it is done before that"),
        ("shared-flag", "event.rerecord-elsewhere", "expected: E is pending"),
    ],
)
def test_fault_is_caught_every_time(fault, rule, words):
    patience, times = (0.5, 2) if fault in BY_TIMEOUT else (4, 10)
    for _ in range(times):
        status, rules = check_faulty(fault, f"--filter=^{rule}$", f"--patience={patience}")
        assert status == 1
        assert words in with_status(rules, "fail")[rule]


def test_failure_prints_the_rule_the_sequence_and_both_sides():
    done = run(
        "faulty-check", "--device=faulty", "--filter=query-running",
        STREAMGAUGE_FAULT="query-ignores-running",
    )  # fmt: skip
    assert [" ".join(line.split()) for line in done.stdout.splitlines()[:8]] == [
        "fail stream.query-running A stream is pending while its last task is running.",
        "sequence:",
        "create stream A on faulty:0",
        "close gate 1 on A",
        "poll until A is running gate 1",
        "query A",
        "expected: A is pending",
        "happened: it is done",
    ]


@pytest.mark.parametrize(
    ("fault", "rule", "ending"),
    [
        ("fresh-event-crashes", "fresh.query", "query E\nexpected: the last step returns\n"),
        ("fresh-event-hangs", "fresh.sync", "synchronize E\nexpected: the last step returns\n"),
    ],
)
def test_crash_or_hang_fails_one_rule_and_the_others_still_run(fault, rule, ending):
    status, rules = check_faulty(fault, "--filter=fresh", "--patience=1")
    assert status == 1
    assert ending in with_status(rules, "fail")[rule]
    assert len(with_status(rules, "pass")) == len(rules) - 1 >= 3


def test_random_failure_gives_a_seed_that_reproduces_it_and_a_shrunk_program():
    _, rules = check_faulty("wait-does-nothing", "--filter=random", "--seed=500")
    detail = with_status(rules, "fail")["random.programs"]
    assert len(re.findall(r"^ +#\d+ thread", detail, re.MULTILINE)) <= 12
    assert "wait on event" in detail
    seed = re.search(r"--seed=\d+", detail)[0]
    assert check_faulty("wait-does-nothing", "--filter=random", "--operations=1", seed)[0] == 1


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("--device=host:7", "there is no device host:7"),
        ("--device=", "has no value"),
        ("--filter=nothing", "no rule matches"),
        ("--filter=(", "not a regular expression"),
        ("--format=xml", "xml"),
        ("--seed=-1", "--seed"),
        ("--effort=0", "--effort"),
    ],
)
def test_bad_usage_is_one_line(argument, words):
    done = run("streamgauge-check", argument)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


@needs_cuda_build
class TestCudaBackEndOnTheStandIn:
    @pytest.mark.parametrize("loading", ["EAGER", "LAZY"])
    def test_passes_and_leaks_nothing(self, loading):
        status, rules = check(
            "stand-in-check", "--device=cuda:1", "--effort=0.05", CUDA_MODULE_LOADING=loading
        )
        assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
        groups = {name.split(".")[0] for name in with_status(rules, "skip")}
        assert groups == {"ipc", "err", "host", "order"}
        assert "--allow-faults" in rules["err.sticky"]["detail"]
        assert rules["cuda.queue-depth"]["detail"].startswith("1023 launches")
        assert rules["cuda.hidden-sync"]["detail"].startswith("these wait: cudaFree, cudaFreeHost;")

    def test_rules_that_fault_each_get_a_process(self):
        status, rules = check(
            "stand-in-check", "--filter=err.async|sticky|on-error", "--allow-faults"
        )
        assert (status, len(with_status(rules, "pass"))) == (0, 3)

    @pytest.mark.parametrize(
        ("variable", "words"),
        [("CUDA_LAUNCH_BLOCKING", "CUDA_LAUNCH_BLOCKING=1"), ("STAND_IN_PROFILER", "profiler")],
    )
    def test_says_why_gates_cannot_work(self, variable, words):
        status, rules = check("stand-in-check", "--patience=2", "--effort=0.05", **{variable: 1})
        assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
        assert words in with_status(rules, "skip")["wait.orders"]
        assert rules["time.unit"]["status"] == "pass"

    def test_missing_overlap_is_inconclusive_and_no_failure(self):
        status, rules = check(
            "stand-in-check", "--filter=order.overlap|stream.sync-scope", "--patience=0.5",
            STAND_IN_ONE_QUEUE=1,
        )  # fmt: skip
        assert (status, len(with_status(rules, "inconclusive"))) == (0, 2)

    def test_only_overlap_rules_need_overlap(self):
        _, rules = check(
            "stand-in-check", "--filter=^(wait.(orders|snapshot|trans|fan)|event.rerecord$|random)",
            STAND_IN_ONE_QUEUE=1,
        )  # fmt: skip
        assert with_status(rules, "pass").keys() == rules.keys()
