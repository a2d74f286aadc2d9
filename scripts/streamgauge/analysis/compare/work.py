"""Finds cases whose iterations process a different number of items or bytes on the two sides."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.metrics import RATE_COUNTERS
from streamgauge.results.model import Result

_MIN_CHANGE = 0.02  # The work is a count, so it is exact apart from rounding in the file.


def check(row: Row, base: Sequence[Result], new: Sequence[Result]) -> Row:
    """Adds a note to the row. The results must hold both times, as they were read.

    The work is a rate multiplied by a time. The files do not say which of the two times the rate
    was computed from, so the work has changed only if both products have.
    """
    if not row.compared or row.reason:
        return row
    for counter in RATE_COUNTERS:
        before, after = (_work(row.name, counter.name, side) for side in (base, new))
        shifts = [math.log(now / old) for old, now in zip(before, after, strict=False)]
        if shifts and abs(shift := min(shifts, key=abs)) > math.log1p(_MIN_CHANGE):
            things = counter.name.removesuffix("_per_second")
            detail = f"an iteration processes {math.exp(shift):.3g} times as many {things}"
            return replace(row, reason="work changed", detail=detail)
    return row


def _work(name: str, rate: str, runs: Sequence[Result]) -> list[float]:
    """Returns the median work of an iteration by the real time and, if known, by the CPU time."""
    cases = (run.cases[name] for run in runs if name in run.cases)
    samples = [sample for case in cases for sample in case.samples if rate in sample.counters]
    by_real_time = [sample.counters[rate] * sample.real_ns for sample in samples]
    by_cpu_time = [sample.counters[rate] * (sample.cpu_ns or 0) for sample in samples]
    medians = [statistics.median(each) for each in (by_real_time, by_cpu_time) if each]
    return [median for median in medians if 1e-100 < median < 1e100]
