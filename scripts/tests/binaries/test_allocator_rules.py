"""The allocator passes its rules, and each fault that is planted in it is caught."""

import pytest
from built import check, needs_cuda_build, with_status

# The faults are in benchmarks/tests/allocator/CMakeLists.txt.
CAUGHT_BY = {
    "ignores-record-stream": {"cache.canary": "every byte is 1", "cache.record-stream": "reuses P"},
    "first-event-suffices": {"cache.canary": "every byte is 1"},
    "looks-when-noted": {"cache.record-stream": "it reuses P"},
    "one-pool": {"cache.per-stream": "it reuses P"},
    "one-queue": {"cache.slow-stream": "expected: R reuses Q"},
    "waits-for-own-stream": {"cache.own-stream": "expected: Q reuses P"},
    "never-reclaims": {"cache.reclaim": "Q reuses P", "cache.later-work": "Q reuses P"},
    "releases-at-once": {"cache.empty": "expected: the "},
    "no-retry": {"cache.retry": "bad_alloc"},
}


def check_broken(fault, *rules):
    chosen = f"--filter=^({'|'.join(rules)})$"
    return check("broken-allocator-check", "--device=host", chosen, STREAMGAUGE_FAULT=fault)


def test_without_a_fault_every_rule_passes_and_is_about_the_runtime():
    _, rules = check_broken("none", r"cache\.(?!capture).*")
    assert len(rules) > 10
    assert {(rule["status"], rule["subject"]) for rule in rules.values()} == {("pass", "runtime")}


@pytest.mark.parametrize("fault", CAUGHT_BY)
def test_fault_is_caught_every_time(fault):
    for _ in range(10):
        status, rules = check_broken(fault, *CAUGHT_BY[fault])
        assert status == 1
        for rule, words in CAUGHT_BY[fault].items():
            assert words in with_status(rules, "fail")[rule]


@needs_cuda_build
def test_rules_run_on_the_stand_in_for_cuda():
    status, rules = check("stand-in-check", "--device=cuda", r"--filter=^(cache|pool)\.")
    assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
    assert {"cache.canary", "cache.retry", "pool.alloc"} <= with_status(rules, "pass").keys()
