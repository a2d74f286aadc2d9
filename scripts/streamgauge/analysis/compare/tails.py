"""Finds cases in which many samples became much slower, which a median does not show."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.statistics import sign_test
from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.slow_samples import SLOW, is_large
from streamgauge.results.model import Result

_EARLY_SHARE = 0.03


def check_stored(row: Row, base: Sequence[Result], new: Sequence[Result]) -> Row:
    """Machine conditions can change the share between runs, so it is never called a regression."""
    if row.verdict not in ("same", "faster") or not row.base:
        return row
    return _with_tail(row, _slow_samples(row, base), _slow_samples(row, new))


def check_paired(row: Row, base: Result, new: Result, alpha: float, sequential: bool) -> Row:
    """Calls a case slower if a sign test confirms that more of its new samples are slow."""
    if row.verdict not in ("same", "faster", "inconclusive") or not row.base:
        return row
    before, after = _slow_samples(row, [base]), _slow_samples(row, [new])
    if (checked := _with_tail(row, before, after)) is row:
        return row
    excess = (after - before).reshape(row.pairs or 1, -1).sum(axis=1)
    better, worse = int(np.sum(excess < 0)), int(np.sum(excess > 0))
    is_confirmed = better < sign_test.rank(better + worse, 2 * alpha, sequential=sequential)
    return replace(checked, verdict="slower") if is_confirmed else checked


def check_early(row: Row, base: Result, new: Result) -> Row:
    """Doubts a verdict at the first sign of a slow tail, so that a duel measures more pairs."""
    if row.verdict not in ("same", "faster") or not row.base:
        return row
    excess = _slow_samples(row, [new]).mean() - _slow_samples(row, [base]).mean()
    return (
        replace(row, verdict="inconclusive", reason="slow tail") if excess > _EARLY_SHARE else row
    )


def _slow_samples(row: Row, runs: Sequence[Result]) -> Values:
    """Returns 1 for each slow sample and 0 for the others. Every repetition is a sample here."""
    cases = (run.cases[row.name] for run in runs if row.name in run.cases)
    times = np.array([sample.real_ns for case in cases for sample in case.samples])
    return (times > SLOW * max(row.base or 0, row.new or 0)).astype(np.float64)


def _with_tail(row: Row, before: Values, after: Values) -> Row:
    if not is_large(after.mean() - before.mean(), len(after)):
        return row
    detail = (
        f"{after.mean():.0%} of the new samples take over {SLOW} times the typical time, "
        f"against {before.mean():.0%} of the base samples"
    )
    return replace(row, verdict="inconclusive", reason="slow tail", detail=detail)
