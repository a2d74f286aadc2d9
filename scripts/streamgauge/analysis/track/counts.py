"""Compares the exact counts of each commit with those of the last commit that has any."""

from collections.abc import Iterator
from itertools import pairwise

from streamgauge.analysis import counts
from streamgauge.analysis.counts import CountChange
from streamgauge.analysis.track.history import Point, Series


def transitions(series: Series) -> Iterator[tuple[Point, tuple[CountChange, ...]]]:
    """Includes the newest point even without counts, so that their loss is noticed."""
    pooled = [(point, counts.pooled(point.runs)) for point in series.points]
    kept = [(point, own) for point, own in pooled if own or point is series.points[-1]]
    for (_, before), (point, after) in pairwise(kept):
        yield point, counts.changes(before, after)


def newest(series: Series) -> tuple[CountChange, ...]:
    return dict(transitions(series)).get(series.points[-1], ())


def doubts(series: Series) -> list[str]:
    if any(run.counts for run in series.points[-1].runs) and not newest(series):
        return ["no earlier commit has counts from a trace"]
    return counts.having(newest(series), "inconclusive")
