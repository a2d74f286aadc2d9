"""Matches the cases of two sides and gives each a verdict. The caller supplies the intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamgauge.analysis.compare.comparison import Reason, Row, Verdict
from streamgauge.analysis.metrics import Selection, is_independent
from streamgauge.analysis.statistics.intervals import Estimate, Values, typical
from streamgauge.analysis.statistics.summary import counted
from streamgauge.results.model import Case, Counter, Result
from streamgauge.results.revisions import UNKNOWN
from streamgauge.results.threaded_cases import divides_by_threads, is_threaded

_MAX_SHIFT = 30.0  # A larger log ratio can only come from a value of zero.


@dataclass(frozen=True, slots=True)
class Criteria:
    margin: float  # A fraction, not a percentage.
    selection: Selection
    by_ratio_alone: bool = False
    paired: bool = False  # If true, a counter is used only if every sample has it.


@dataclass(frozen=True, slots=True)
class Metric:
    """The values of a case's time or of one of its counters, for each run of each side."""

    name: str
    counter: Counter | None
    base: list[Values]
    new: list[Values]


# The second argument is the number of independent metrics that are being judged.
Estimator = Callable[[Metric, int], Estimate]


def judge(
    base: Sequence[Result], new: Sequence[Result], estimator: Estimator, criteria: Criteria
) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    """Returns the rows for times and the rows for counters, each with the worst ratio first.

    The selection must have been applied to the results, and their revisions filled in.
    """
    rows: list[Row] = []
    metrics: list[Metric] = []
    threads_differ = len({divides_by_threads(run) for run in (*base, *new)}) > 1
    for name in dict.fromkeys(name for run in (*base, *new) for name in run.cases):
        old, now = ([run.cases[name] for run in side if name in run.cases] for side in (base, new))
        if row := _not_compared(name, old, now, threads_differ, criteria.paired):
            rows.append(row)
            continue
        metrics.append(Metric(name, None, _values(old), _values(now)))
        for counter in {c.name: c for case in old + now for c in case.counters}.values():
            before, after = (_counter_values(side, counter, criteria.paired) for side in (old, now))
            if before and after:
                metrics.append(Metric(name, counter, before, after))
            elif before or after:
                reason: Reason = "added" if after else "removed"
                rows.append(Row(name, "missing", reason=reason, counter=counter))
    cases = (case for run in (*base, *new) for case in run.cases.values())
    criteria.selection.require_counters({c.name for case in cases for c in case.counters})
    independent = sum(not metric.counter or is_independent(metric.counter) for metric in metrics)
    rows += [_row(metric, estimator, independent, criteria) for metric in metrics]
    rows = sorted((_described(row, base, new) for row in rows), key=_order)
    return tuple(r for r in rows if not r.counter), tuple(r for r in rows if r.counter)


def verdict(shift: float, low: float, high: float, margin: float) -> Verdict:
    """Reports a change only if the interval excludes 1 and the ratio exceeds the margin.

    `shift`, `low` and `high` are logarithms of ratios. `margin` is a fraction.
    """
    limit = math.log1p(margin) + 1e-12  # A ratio exactly on the margin counts as inside it.
    if low > 0 and shift > limit:
        return "slower"
    if high < 0 and shift < -limit:
        return "faster"
    return "same" if -limit <= low and high <= limit else "inconclusive"


def _described(row: Row, base: Sequence[Result], new: Sequence[Result]) -> Row:
    old, now = ([r.cases[row.name] for r in side if row.name in r.cases] for side in (base, new))
    labels = [next((case.label for case in side if case.label), "") for side in (old, now) if side]
    return replace(
        row,
        description=next((case.description for case in now + old if case.description), ""),
        label=" → ".join(dict.fromkeys(each or "(none)" for each in labels)) if any(labels) else "",
    )


def _row(metric: Metric, estimator: Estimator, comparisons: int, criteria: Criteria) -> Row:
    row = Row(metric.name, "inconclusive", counter=metric.counter)
    if any(run.min() < 0 for run in metric.base + metric.new):
        return replace(row, reason="zero or negative", detail="a negative value has no ratio")
    estimate = estimator(metric, comparisons)
    shift, interval = estimate.shift, estimate.interval
    row = replace(row, base=estimate.base, new=estimate.new, spread=estimate.spread)
    if estimate.base and estimate.new and abs(shift) < _MAX_SHIFT:
        row = replace(row, ratio=math.exp(shift))
    else:
        row = replace(row, reason="zero or negative", detail="zero has no ratio")
    if criteria.by_ratio_alone:
        low = high = shift
    elif interval is None:
        return replace(row, reason="too few processes", detail="")
    else:
        low, high = interval.low, interval.high
        if max(-low, high) >= _MAX_SHIFT:
            row = replace(row, reason="zero or negative", detail=row.detail or "too scattered")
        elif row.ratio:
            detectable = math.expm1(interval.detectable(criteria.margin))
            row = replace(row, low=math.exp(low), high=math.exp(high), detectable=detectable)
    if metric.counter and metric.counter.better == "higher":
        shift, low, high = -shift, -high, -low
    return replace(row, verdict=verdict(shift, low, high, criteria.margin))


def _not_compared(
    name: str, base: list[Case], new: list[Case], threads_differ: bool, paired: bool
) -> Row | None:
    """Returns a row that explains why a case cannot be compared, or None if it can be."""
    old, now = _values(base), _values(new)
    base_error, new_error = (next((e for c in side for e in c.errors), "") for side in (base, new))
    base_skip, new_skip = (next((c.skip for c in side if c.skip), "") for side in (base, new))
    revisions = sorted({case.revision for case in base + new if case.revision is not None})
    reason: Reason
    if new_error:
        worse = not base_error or (old and not now)
        reason, detail = "newly fails" if worse else "still fails", new_error
    elif base_error and now and (paired or not old):
        reason, detail = "no longer fails", base_error
    elif not new or not base:
        reason, detail = "removed" if base else "added", ""
    elif not now:
        reason, detail = "skipped in new" if old or base_error else "skipped in both", new_skip
    elif not old:
        reason, detail = "skipped in base", base_skip
    elif len(revisions) > 1 and UNKNOWN in revisions:
        reason = "not comparable"
        detail = f"a file records no revision, so it may not hold revision {revisions[-1]}"
    elif len(revisions) > 1:
        reason = "not comparable"
        detail = f"revisions {' and '.join(map(str, revisions))} measure different things"
    elif threads_differ and is_threaded(name):
        reason = "not comparable"
        detail = "Google Benchmark 1.9.0 changed the time that a threaded case reports"
    else:
        return None
    failed = reason in ("newly fails", "still fails", "no longer fails")
    before, after = (typical(side) if side else None for side in (old, now))
    outcome: Verdict = "error" if failed else "missing"
    return Row(name, outcome, before, after, reason=reason, detail=detail)


def _values(runs: Sequence[Case]) -> list[Values]:
    return [np.array([s.real_ns for s in case.samples]) for case in runs if case.samples]


def _counter_values(runs: Sequence[Case], counter: Counter, require_all: bool) -> list[Values]:
    """A sample may lack a counter. For example, a p99 is reported only after enough calls."""
    values = [
        np.array(found)
        for case in runs
        if (found := counted(case, counter.name))
        and not (require_all and len(found) < len(case.samples))
    ]
    return [np.abs(run) for run in values] if counter.better == "zero" else values


def _order(row: Row) -> tuple[bool, float]:
    unknown = math.inf if row.verdict == "slower" else 0
    if row.ratio and row.counter and row.counter.better == "higher":
        return False, -1 / row.ratio
    return not row.compared, -(row.ratio or unknown)
