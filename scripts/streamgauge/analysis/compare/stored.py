"""Compares stored results: each file is a run, and each process in it a sample."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace

from streamgauge.analysis.compare import changes
from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.analysis.compare.verdicts import Criteria, Metric, judge
from streamgauge.analysis.statistics import intervals
from streamgauge.analysis.statistics.summary import counted
from streamgauge.results.model import Better, Case, Result, Sample

ALPHA = 0.01  # the chance that the interval of any one row misses its true ratio


def compare(
    base: Sequence[Result],
    new: Sequence[Result],
    *,
    labels: tuple[str, str] = ("base", "new"),
    margin: float = 0.10,
    threshold: float | None = None,
    directions: Mapping[str, Better] | None = None,
) -> Comparison:
    """`margin` and `threshold` are fractions; with a threshold, the ratio alone decides."""
    warnings = [str(warning) for run in (*base, *new) for warning in run.warnings]
    sides = []
    for label, runs in zip(labels, (base, new), strict=True):
        warnings += changes.check_one_machine(label, runs)
        distinct, copies = _without_copies(runs)
        warnings += copies
        sides.append([_by_process(run) for run in distinct])
    base, new = sides
    if any(run.checks for run in base) and not any(run.checks for run in new):
        warnings.append(f"{labels[1]} holds no checks, so the rules were not compared")

    margin = margin if threshold is None else threshold
    rows, counters = judge(
        base,
        new,
        _estimate,
        Criteria(margin, directions or {}, by_ratio_alone=threshold is not None),
    )
    return Comparison(
        _side(labels[0], base),
        _side(labels[1], new),
        "stored" if threshold is None else "threshold",
        margin,
        rows,
        counters,
        changes.differences(base, new),
        changes.rule_changes(base, new),
        (*dict.fromkeys(warnings), *_floor_warning(rows, margin)),
    )


def _estimate(metric: Metric, _comparisons: int) -> intervals.Estimate:
    is_error = metric.counter and metric.counter.better == "zero"
    mood = intervals.ERROR_RUN_TO_RUN_NOISE if is_error else intervals.RUN_TO_RUN_NOISE
    return intervals.between_runs(metric.base, metric.new, ALPHA, mood)


def _without_copies(runs: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """A copy of a file would pass for a second run that agrees perfectly."""
    distinct: list[Result] = []
    warnings = []
    for run in runs:
        twin = next((r for r in distinct if (r.context, r.cases) == (run.context, run.cases)), None)
        if twin:
            warnings.append(f"{run.source} is a copy of {twin.source}, and counts once")
        else:
            distinct.append(run)
    return distinct, warnings


def _by_process(run: Result) -> Result:
    """The repetitions of one process share its luck, so together they are one sample."""
    if run.sample_is_process:
        return run
    return replace(run, cases={name: _one_sample(case) for name, case in run.cases.items()})


def _one_sample(case: Case) -> Case:
    if len(case.samples) < 2:
        return case
    names = {name for sample in case.samples for name in sample.counters}
    counters = {name: statistics.median(counted(case, name)) for name in names}
    time = statistics.median(sample.real_ns for sample in case.samples)
    return replace(case, samples=(Sample(time, counters=counters),))


def _side(label: str, runs: Sequence[Result]) -> Side:
    processes = sum(max((len(c.samples) for c in run.cases.values()), default=0) for run in runs)
    return Side(label, len(runs), processes, any(run.on_cpu for run in runs))


def _floor_warning(rows: Sequence[Row], margin: float) -> list[str]:
    moved = [
        f"{row.name} by {row.ratio - 1:+.0%}"
        for row in rows
        if row.name.startswith("floor/")
        and row.ratio
        and abs(math.log(row.ratio)) > math.log1p(margin)
    ]
    if not moved:
        return []
    return [f"the machine changed: its floor moved, {' and '.join(moved)}"]
