"""Compares the exact counts of each commit with the last earlier counts in the same units."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis import counts
from streamgauge.analysis.counts import CountChange, Counts
from streamgauge.analysis.track.history import Point, Series


def transitions(series: Series) -> Iterator[tuple[Point, tuple[CountChange, ...]]]:
    """If the previous commit has counts and the newest one has none, that is a change too."""
    pooled = [(point, counts.pooled(point.runs)) for point in series.points]
    is_lost = len(pooled) > 1 and pooled[-2][1] and not pooled[-1][1]
    kept = [each for each in pooled if each[1]] + (pooled[-1:] if is_lost else [])
    last: dict[frozenset[str], Counts] = {}  # By the units of the counts.
    previous: Counts = {}
    for point, own in kept:
        units = frozenset(count.per for count in own.values())
        if previous:
            yield point, counts.changes(last.get(units, previous), own)
        last[units] = previous = own


def changed(series: Series) -> list[tuple[Point, CountChange]]:
    """Newest first."""
    found = reversed(list(transitions(series)))
    return [(point, each) for point, own in found for each in own if each.verdict != "same"]


def newest(series: Series) -> tuple[CountChange, ...]:
    return dict(transitions(series)).get(series.points[-1], ())


def gaps(changes: Sequence[CountChange]) -> list[str]:
    """Counts in other units than before fail the gate, as they do in `compare`."""
    return counts.having((each for each in changes if _has_other_units(each)), "inconclusive")


def doubts(series: Series, changes: Sequence[CountChange]) -> list[str]:
    if counts.pooled(series.points[-1].runs) and not changes:
        return ["no earlier commit has counts from a trace"]
    return counts.having((each for each in changes if not _has_other_units(each)), "inconclusive")


def _has_other_units(change: CountChange) -> bool:
    return bool(change.before and change.after) and not change.compared
