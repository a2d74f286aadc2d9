"""Results with synthetic times, structured like those of `streamgauge run`."""

from dataclasses import replace

from streamgauge.results.context import Context
from streamgauge.results.model import Axis, Case, Counter, Result, Sample

ERROR_COUNTERS = (Counter("work_ns", "ns", "neither"), Counter("error_ns", "ns", "zero"))
SUITE = {
    "query/stream/idle": 1.2,
    "query/stream/busy": 1.4,
    "timing/record/untimed": 200,
    "timing/record/timed": 2500,
    "timing/empty_pair": 0,
    "wait/enqueue/pending": 260,
    "wait/same_stream": 1000,
    "wait/hop": 3000,
    "wait/through_host": 9000,
    "sync/round_trip": 6200,
}


def case(name, ns, **fields):
    """Returns a case with three samples that are 1% apart."""
    return Case(name, tuple(Sample(ns * factor) for factor in (0.99, 1, 1.01)), **fields)


def error_cases(method, errors):
    """`errors` maps each duration of work to the error of its measurement."""
    return [
        Case(
            f"timing/error_{method}/{work}ns",
            (Sample(work + error, counters={"work_ns": work, "error_ns": error}),) * 3,
            counters=ERROR_COUNTERS,
            template=f"timing/error_{method}/{{length}}",
            axes=(Axis("length", work, "ns", f"{work}ns"),),
        )
        for work, error in errors.items()
    ]


def result(cases, checks=(), source="host-0.json", **context):
    usual = {"device": "host:0", "device_kind": "cpu", "repetition": "process"}
    return Result(
        source, Context(usual | context), {each.name: each for each in cases}, tuple(checks)
    )


def scaled(run, factor):
    """Returns a copy of a result with every time multiplied by `factor`."""

    def slowed(each):
        return replace(
            each, samples=tuple(replace(s, real_ns=factor * s.real_ns) for s in each.samples)
        )

    return replace(run, cases={name: slowed(each) for name, each in run.cases.items()})


def suite(scale=1, **context):
    cases = [case(name, scale * ns) for name, ns in SUITE.items()]
    errors = error_cases("gated", {1000: 500, 20_000: 500 * scale, 1_000_000: 0})
    return result(cases + errors, **context)
