"""Compares the exact counts of each commit with those of the last commit that has any."""

from collections.abc import Iterator
from itertools import pairwise

from streamgauge.analysis import counts
from streamgauge.analysis.counts import CountChange
from streamgauge.analysis.track.history import Point, Series


def transitions(series: Series) -> Iterator[tuple[Point, tuple[CountChange, ...]]]:
    """If the previous commit has counts and the newest one has none, that is a change too."""
    pooled = [(point, counts.pooled(point.runs)) for point in series.points]
    is_lost = len(pooled) > 1 and pooled[-2][1] and not pooled[-1][1]
    kept = [each for each in pooled if each[1]] + (pooled[-1:] if is_lost else [])
    for (_, before), (point, after) in pairwise(kept):
        yield point, counts.changes(before, after)


def changed(series: Series) -> list[tuple[Point, CountChange]]:
    """Newest first."""
    found = reversed(list(transitions(series)))
    return [(point, each) for point, own in found for each in own if each.verdict != "same"]


def newest(series: Series) -> tuple[CountChange, ...]:
    return dict(transitions(series)).get(series.points[-1], ())


def doubts(series: Series) -> list[str]:
    if counts.pooled(series.points[-1].runs) and not newest(series):
        return ["no earlier commit has counts from a trace"]
    return counts.having(newest(series), "inconclusive")
