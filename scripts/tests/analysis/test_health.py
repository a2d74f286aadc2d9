"""A run's verdict against each kind of reference, and the advice that its data supports."""

import json
import re
from dataclasses import replace

import pytest
from built import ROOT
from built import run as run_binary
from invented_catalogue import catalogue, measured
from invented_results import result, scaled

from streamgauge.analysis.report.advice import CHANGES, advise
from streamgauge.analysis.report.health import assess
from streamgauge.analysis.report.key_costs import KEY_CASES, KEY_COSTS
from streamgauge.analysis.report.speed import judge_speed
from streamgauge.results import references
from streamgauge.results.context import Context
from streamgauge.results.model import Case, Check, Sample

H200 = references.built_in("NVIDIA H200")
QUERY = "query/event/complete"


def health(run, *baseline):
    return assess(run, judge_speed(run, baseline, references.built_in(run.context.device_name)))


def found(judged):
    return [(finding.kind, finding.name) for finding in judged.findings]


def gpu(*cases, **context):
    return result(cases, **{"device": "cuda:0", "device_kind": "gpu"} | context)


def test_a_reference_run_is_found_only_by_the_exact_name_of_its_gpu():
    assert H200.cases[QUERY].samples
    for name in "NVIDIA H200 NVL", "nvidia h200", "../reports/nvidia-h200", "", "x" * 5000:
        assert references.built_in(name) is None


def test_ten_times_the_reference_run_is_a_problem_in_every_case_that_uses_the_gpu():
    judged = health(scaled(H200, 10))
    assert (judged.outcome, judged.speed.kind, judged.passes_gate) == ("problem", "built_in", False)
    uses_gpu = [name for name in H200.cases if not name.startswith("floor/")]
    assert sorted(found(judged)) == [("slower_than_baseline", name) for name in sorted(uses_gpu)]
    assert [f.cost.ratio for f in judged.findings] == pytest.approx([10] * len(uses_gpu))


@pytest.mark.parametrize(("factor", "outcome"), [(1.2, "no problem"), (2.9, "no problem")])
def test_one_process_on_another_machine_cannot_show_a_small_slowdown(factor, outcome):
    assert health(scaled(H200, factor)).outcome == outcome


def test_a_run_that_is_its_own_reference_is_not_cleared():
    assert health(H200).outcome == health(H200, H200).outcome == "cannot tell"


@pytest.mark.parametrize(
    ("ns", "outcome"),
    [(50, "cannot tell"), (150, "no problem"), (5500, "no problem"), (5600, "problem")],
)
def test_an_unknown_gpu_is_held_against_three_times_the_highest_published_value(ns, outcome):
    judged = health(gpu(measured(QUERY, ns, noise=0), device_name="NVIDIA Z1"))
    assert (judged.speed.kind, judged.outcome) == ("published", outcome)


@pytest.mark.parametrize("name", ["NVIDIA H200", "NVIDIA Z1"])
def test_the_cases_of_another_suite_have_no_built_in_reference(name):
    judged = health(gpu(measured("saxpy/warm", 1e6), device_name=name))
    assert (judged.speed.kind, judged.outcome, judged.passes_gate) == ("none", "cannot tell", False)


@pytest.mark.parametrize("device", ["host:0", "opencl:0", "rocm:0"])
def test_other_back_ends_have_no_built_in_reference(device):
    judged = health(gpu(measured(QUERY, 1e6), device=device, device_name="NVIDIA H200"))
    assert (judged.speed.kind, judged.outcome, judged.passes_gate) == ("none", "cannot tell", False)


@pytest.mark.parametrize(
    ("factor", "samples", "noise", "outcome", "kinds"),
    [
        (1.0, 10, 0.02, "no problem", []),
        (0.3, 10, 0.02, "no problem", []),
        (1.5, 10, 0.02, "problem", ["slower_than_baseline"]),
        (1.0, 3, 0.9, "cannot tell", ["too_noisy"]),
        (1.1, 1, 0, "no problem", []),
        (1.5, 1, 0, "cannot tell", ["unconfirmed_slowdown"]),
        (2.1, 1, 0, "problem", ["slower_than_baseline"]),
    ],
)
def test_a_baseline_shows_as_much_as_its_samples_allow(factor, samples, noise, outcome, kinds):
    draw = measured(QUERY, 1000, samples, noise)
    judged = health(scaled(gpu(draw), factor * 1.001), gpu(draw))
    assert (judged.outcome, [kind for kind, _ in found(judged)]) == (outcome, kinds)
    assert judged.passes_gate == (outcome != "problem")


def test_a_noisy_case_prevents_an_all_clear_only_if_it_is_a_key_cost():
    def run(seed):
        return gpu(measured(QUERY, 1000, seed=seed), measured("a/b", 1000, 3, 0.9))

    judged = health(run(1), run(2))
    assert (judged.outcome, found(judged)) == ("no problem", [("too_noisy", "a/b")])


@pytest.mark.parametrize(
    "other", [Case("a/b", skip="no gates"), replace(measured("a/b", 1000), revision=2)]
)
def test_a_case_that_cannot_be_compared_with_the_baseline_is_named(other):
    baseline = gpu(measured(QUERY, 1000), replace(measured("a/b", 1000), revision=1))
    judged = health(gpu(measured(QUERY, 1000, seed=1), other), baseline)
    assert (judged.outcome, found(judged)) == ("cannot tell", [("not_compared", "a/b")])


def test_a_baseline_without_a_common_case_or_back_end_does_not_pass_the_gate():
    run = gpu(measured(QUERY, 1000))
    for baseline in gpu(measured("a/b", 1000)), result([measured(QUERY, 1000)]):
        assert (health(run, baseline).outcome, health(run, baseline).passes_gate) == (
            "cannot tell",
            False,
        )


def test_a_key_cost_that_the_baseline_lacks_fails_the_gate():
    floor = measured("floor/atomic_load", 2)
    judged = health(gpu(floor, measured(QUERY, 1e6), measured("a/b", 1)), gpu(floor))
    assert (found(judged), judged.passes_gate) == ([("not_compared", QUERY)], False)


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("NVIDIA H200", Case(QUERY, skip="no gates")),
        ("NVIDIA H200", replace(measured(QUERY, 1e6), revision=2)),
        ("NVIDIA Z1", Case(QUERY, skip="no gates")),
    ],
)
def test_a_key_cost_that_a_built_in_reference_cannot_judge_fails_the_gate(name, lost):
    judged = health(gpu(measured("query/stream/idle", 1900), lost, device_name=name))
    assert (found(judged), judged.passes_gate) == ([("not_compared", QUERY)], False)


def test_the_reference_run_has_the_current_revision_of_every_key_cost():
    listed = json.loads(run_binary("streamgauge-bench", "--serve", "--device=host").stdout)["cases"]
    current = [
        replace(H200.cases[c["name"]], revision=c["revision"])
        for c in listed
        if c["name"] in KEY_CASES
    ]
    judged = health(gpu(*current, device_name="NVIDIA H200"))
    assert (judged.speed.kind, judged.speed.costs.keys()) == ("built_in", KEY_CASES)


@pytest.mark.parametrize(
    "context", [{"build_type": "Debug"}, {"gpu_other_processes": "1"}, {"device_name": "Tesla T4"}]
)
def test_a_baseline_that_may_be_slow_cannot_clear_a_run(context):
    judged = health(gpu(measured(QUERY, 1000)), gpu(measured(QUERY, 2000), **context))
    assert judged.outcome == "cannot tell"
    assert [kind for kind, _ in found(judged)] == ["unfit_baseline"]


@pytest.mark.parametrize(
    ("samples", "factor", "outcome"),
    [(3, 50, "cannot tell"), (10, 1.23, "cannot tell"), (10, 1.5, "problem")],
)
def test_a_case_outside_the_core_needs_more_evidence(samples, factor, outcome):
    def run(ns):
        return gpu(replace(measured(QUERY, 1000), core=True), measured("wake/a", ns, samples))

    assert health(run(1000 * factor), run(1000)).outcome == outcome


def with_times(*times):
    return replace(measured(QUERY, 1), samples=tuple(map(Sample, times)))


def test_scatter_does_not_excuse_a_run_whose_every_sample_is_far_too_slow():
    judged = health(gpu(with_times(5e3, 1e4, 3e4)), gpu(measured(QUERY, 1000)))
    assert found(judged) == [("slower_than_baseline", QUERY)]


@pytest.mark.parametrize("name", ["NVIDIA H200", "NVIDIA Z1"])
@pytest.mark.parametrize(
    ("times", "kind"), [([1800] * 6 + [9e4] * 4, "too_noisy"), ([1.8] * 10, "too_fast")]
)
def test_a_slow_tail_or_an_impossible_time_is_not_cleared(name, times, kind):
    judged = health(gpu(with_times(*times), device_name=name))
    assert (judged.outcome, found(judged)) == ("cannot tell", [(kind, QUERY)])


def test_each_device_is_held_against_the_baseline_of_the_same_model():
    baseline = [
        gpu(measured(QUERY, 1000), device="cuda:0", device_name="A"),
        gpu(measured(QUERY, 3000), device="cuda:1", device_name="B"),
    ]
    outcomes = [
        health(gpu(measured(QUERY, 3000, seed=1), device_name=name), *baseline).outcome
        for name in "AB"
    ]
    assert outcomes == ["problem", "no problem"]


@pytest.mark.parametrize(
    ("change", "kind", "outcome"),
    [
        ({"checks": (Check("r", "device", "fail"),)}, "rule_failed", "problem"),
        ({"checks": (Check("r", "device", "inconclusive"),)}, "rule_inconclusive", "cannot tell"),
        ({"cases": {"a/b": Case("a/b", errors=("boom",))}}, "case_failed", "problem"),
        ({"context": {"incomplete": "the driver is gone"}}, "incomplete", "problem"),
        ({"context": {"checks_error": "it crashed"}}, "incomplete", "problem"),
        ({"context": {"gpu_throttle_reasons": "idle, power cap"}}, "distorted", "cannot tell"),
        ({"context": {"gpu_other_processes": "2"}}, "distorted", "cannot tell"),
        ({"context": {"CUDA_LAUNCH_BLOCKING": "1"}}, "distorted", "cannot tell"),
        ({"context": {"build_type": "Debug"}}, "distorted", "cannot tell"),
    ],
)
def test_normal_times_do_not_clear_a_run_that_has_another_defect(change, kind, outcome):
    good = gpu(measured(QUERY, 1000), gpu_throttle_reasons="idle", gpu_other_processes="0")
    assert health(good).outcome == "no problem"
    run = replace(
        good,
        checks=change.get("checks", ()),
        cases={**good.cases, **change.get("cases", {})},
        context=Context({**good.context, **change.get("context", {})}),
    )
    assert (health(run).outcome, [each for each, _ in found(health(run))]) == (outcome, [kind])


def test_advice_is_ranked_by_the_measured_gain():
    advice = advise(H200)
    assert [(each.change.with_it, round(each.saved_ns)) for each in advice] == [
        ("wait/hop", 9136),
        ("timing/record/untimed", 1502),
    ]
    gains = [each.saved_ns for each in advise(catalogue())]
    assert len(gains) > 5
    assert gains == sorted(gains, reverse=True)


@pytest.mark.parametrize(
    ("untimed", "noise", "context"),
    [
        (2500, 0.02, {}),
        (1980, 0.02, {}),
        (1500, 0.9, {}),
        (200, 0.02, {"device": "opencl:0"}),
        (200, 0.02, {"CUDA_LAUNCH_BLOCKING": "1"}),
    ],
)
def test_no_advice_is_given_without_a_clear_gain_on_cuda(untimed, noise, context):
    timed = measured("timing/record/timed", 2000, noise=noise)
    assert (
        advise(gpu(timed, measured("timing/record/untimed", untimed, noise=noise), **context)) == []
    )


def test_no_advice_rests_on_a_case_that_failed():
    failed = replace(H200.cases["wait/hop"], errors=("the gate timed out",))
    advice = advise(replace(H200, cases={**H200.cases, "wait/hop": failed}))
    assert [each.change.with_it for each in advice] == ["timing/record/untimed"]


def test_the_key_costs_and_the_advice_name_cases_that_exist():
    manual = (ROOT / "docs/reference/cases.md").read_text()
    templates = re.findall(r"`([a-z]+/[^`]+)`", manual)
    patterns = [re.sub(r"\\\{.*?\\\}", "[^/]+", re.escape(each)) for each in templates]
    names = [key.case for key in KEY_COSTS]
    names += [name for change in CHANGES for name in (change.with_it, change.without_it)]
    assert [name for name in names if not any(re.fullmatch(p, name) for p in patterns)] == []
