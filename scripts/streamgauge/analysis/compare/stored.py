"""Compares stored results. Each file is one run, and each process in it is one sample."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis import counts
from streamgauge.analysis.common_shift import common_shift
from streamgauge.analysis.compare import changes, reproduce, tails, work
from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.analysis.compare.verdicts import Criteria, Metric, judge
from streamgauge.analysis.metrics import DEFAULT, Selection
from streamgauge.analysis.statistics import intervals
from streamgauge.analysis.statistics.summary import counted
from streamgauge.results.model import Case, Result, Sample
from streamgauge.results.revisions import with_revisions

ALPHA = 0.01  # The probability that the confidence interval of a given row misses the true ratio.


def compare(
    base: Sequence[Result],
    new: Sequence[Result],
    *,
    labels: tuple[str, str] = ("base", "new"),
    margin: float = 0.10,
    threshold: float | None = None,
    selection: Selection = DEFAULT,
) -> Comparison:
    """`margin` and `threshold` are fractions. With a threshold, no interval is used."""
    warnings = [str(warning) for run in (*base, *new) for warning in run.warnings]
    warnings += selection.warnings((*base, *new))
    damage = _damage(base, new)
    revised = with_revisions([*base, *new])
    sides = []
    for label, runs in zip(labels, (revised[: len(base)], revised[len(base) :]), strict=True):
        warnings += changes.check_one_machine(label, runs)
        distinct, copies = _without_copies(runs)
        warnings += copies
        sides.append(distinct)
    chosen = [list(map(selection.apply, side)) for side in sides]
    base, new = ([_by_process(run) for run in side] for side in chosen)
    rules_missing = any(run.checks for run in base) and not any(run.checks for run in new)
    if rules_missing:
        warnings.append(f"{labels[1]} contains no rule outcomes, so the rules were not compared")

    margin = margin if threshold is None else threshold
    criteria = Criteria(margin, selection, by_ratio_alone=threshold is not None)
    rows, counters = judge(base, new, _estimate, criteria)
    rows = tuple(work.check(tails.check_stored(row, *chosen), *sides) for row in rows)
    before, after = map(_side, labels, (base, new), chosen)
    flags = [f"--metric={selection.time}"] * (selection.time != DEFAULT.time)
    flags += [f"--counter={name}={better}" for name, better in selection.directions.items()]
    limit = f"--{'margin' if threshold is None else 'threshold'}={100 * margin:g}"
    return Comparison(
        before,
        after,
        "stored" if threshold is None else "threshold",
        margin,
        rows,
        counters,
        changes.differences(base, new),
        changes.rule_changes(base, new),
        (*dict.fromkeys(warnings), *_floor_warning(rows, margin)),
        metric=selection.time,
        required_counters=selection.required_counters,
        damage=damage,
        rules_missing=rules_missing,
        counts=counts.changes(*map(counts.pooled, sides)),
        common_shift=common_shift({r.name: r.ratio for r in rows if r.ratio}, base, new, margin),
        duel_command=reproduce.duel_command(before, after, [f"--margin={100 * margin:g}", *flags]),
        flags=tuple(flags if limit == "--margin=10" else [limit, *flags]),
    )


def _damage(base: Sequence[Result], new: Sequence[Result]) -> tuple[str, ...]:
    """A case that a damaged base lacks would look new, so both sides must be whole."""
    found = []
    for run in (*base, *new):
        if run.is_truncated:
            found.append(f"{run.source} is truncated")
        if run.context.incomplete:
            found.append(f"{run.source} is from a run that ended early ({run.context.incomplete})")
    if any(run.checks for run in base):
        failed = (run for run in new if run.context.checks_error)
        found += [
            f"the rules did not run for {r.source} ({r.context.checks_error})" for r in failed
        ]
    return tuple(dict.fromkeys(found))


def _estimate(metric: Metric, _comparisons: int) -> intervals.Estimate:
    is_error = metric.counter and metric.counter.better == "zero"
    run_noise = intervals.ERROR_RUN_TO_RUN_NOISE if is_error else intervals.RUN_TO_RUN_NOISE
    return intervals.between_runs(metric.base, metric.new, ALPHA, run_noise)


def _without_copies(runs: Sequence[Result]) -> tuple[list[Result], list[str]]:
    """Drops duplicate files with a warning. A copy would look like a run that agrees exactly."""
    distinct: list[Result] = []
    warnings = []
    for run in runs:
        equal = (r for r in distinct if (r.context, r.cases) == (run.context, run.cases))
        if original := next(equal, None):
            warnings.append(f"{run.source} is a copy of {original.source}, so it is counted once")
        else:
            distinct.append(run)
    return distinct, warnings


def _by_process(run: Result) -> Result:
    """The repetitions within one process are correlated, so they count as one sample."""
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


def _side(label: str, runs: Sequence[Result], with_repetitions: Sequence[Result]) -> Side:
    processes = sum(max((len(c.samples) for c in run.cases.values()), default=0) for run in runs)
    return Side(
        label, len(runs), processes, any(run.on_cpu for run in runs), tuple(with_repetitions)
    )


def _floor_warning(rows: Sequence[Row], margin: float) -> list[str]:
    """The floor cases do not use the device, so a change in them points to the machine."""
    moved = [
        f"{row.name} by {row.ratio - 1:+.0%}"
        for row in rows
        if row.name.startswith("floor/")
        and row.ratio
        and abs(math.log(row.ratio)) > math.log1p(margin)
    ]
    if not moved:
        return []
    return [f"the machine changed; cases that do not use the device moved: {' and '.join(moved)}"]
