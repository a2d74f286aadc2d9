"""Groups the changed rows of a comparison, so that a family counts once however large it is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, get_args

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.metrics import is_independent
from streamgauge.analysis.operations import Operation, is_built_in, operation

# For a counter, "slower" means worse. A "slow tail" leaves the typical time within the margin.
Direction = Literal["slower", "slow tail", "faster"]


@dataclass(frozen=True, slots=True)
class Group:
    """The rows of one family, or of one counter, that moved in the same direction."""

    subject: str  # The kind of operation, the first part of the names, or the counter's name.
    is_kind: bool
    direction: Direction
    confirmed: bool  # If not, the rows are inconclusive, although their ratios exceed the margin.
    rows: tuple[Row, ...]  # Largest change first.
    compared: int  # The number of rows of this subject that were compared.

    @property
    def is_counter(self) -> bool:
        return bool(self.rows[0].counter)

    @property
    def finding(self) -> tuple[Direction, bool, bool]:
        """Groups with the same finding can share a sentence."""
        return self.direction, self.confirmed, self.is_counter


def groups(comparison: Comparison) -> list[Group]:
    """Confirmed changes come first, then bad news, and then the largest median change."""
    times = {row.name: row for row in comparison.rows}
    required = set(comparison.required_rows)
    subjects: dict[tuple[str, bool, bool], list[Row]] = {}
    for row in comparison.rows + comparison.counters:
        if row.compared:
            known = None if row.counter else operation_of(comparison, row)
            subject = row.counter.name if row.counter else family(comparison, row)
            subjects.setdefault((subject, bool(known), bool(row.counter)), []).append(row)

    found = []
    for (subject, is_kind, _), rows in subjects.items():
        changed: dict[tuple[Direction, bool], list[Row]] = {}
        for row in sorted(rows, key=factor, reverse=True):
            way, confirmed = direction(row, comparison.margin), row.verdict != "inconclusive"
            is_news = not _repeats(row, times[row.name], comparison.margin)
            if way and is_news and (confirmed or row in required):
                changed.setdefault((way, confirmed), []).append(row)
        found += [
            Group(subject, is_kind, way, confirmed, tuple(own), len(rows))
            for (way, confirmed), own in changed.items()
        ]
    return sorted(found, key=_rank)


def direction(row: Row, margin: float) -> Direction | None:
    """Returns the way in which a row moved by more than the margin, whether or not it is noise."""
    if row.verdict not in ("slower", "faster", "inconclusive") or None in (row.base, row.new):
        return None
    grew = (row.new or 0) > (row.base or 0)
    is_worse = grew != bool(row.counter and row.counter.better == "higher")
    is_large = factor(row) > 1 + margin
    if row.reason == "slow tail" and (row.verdict == "slower" or not (is_large and is_worse)):
        return "slow tail"
    if row.verdict == "slower" or row.verdict == "faster":
        return row.verdict
    return None if not is_large else "slower" if is_worse else "faster"


def factor(row: Row) -> float:
    """The larger value divided by the smaller one. It is infinite if only one of them is zero."""
    if row.ratio:
        return max(row.ratio, 1 / row.ratio)
    return 1 if row.base == row.new else math.inf


def in_turns(found: Sequence[Group]) -> list[Row]:
    """Returns the largest change of each group, then the second largest of each, and so on."""
    return [row for turn in zip_longest(*(group.rows for group in found)) for row in turn if row]


def operation_of(comparison: Comparison, row: Row) -> Operation | None:
    contexts = comparison.base.context, comparison.new.context
    if not all(map(is_built_in, contexts)):
        return None
    return operation(row.name, on_cuda=all(each.backend == "cuda" for each in contexts))


def family(comparison: Comparison, row: Row) -> str:
    known = operation_of(comparison, row)
    return known.kind if known else row.family


def family_geomean(comparison: Comparison) -> float | None:
    """The geometric mean of the ratios, if every family has the same weight."""
    ratios: dict[str, list[float]] = {}
    for row in comparison.rows:
        if row.ratio:
            ratios.setdefault(family(comparison, row), []).append(row.ratio)
    means = [statistics.geometric_mean(each) for each in ratios.values()]
    return statistics.geometric_mean(means) if means else None


def _repeats(row: Row, time: Row, margin: float) -> bool:
    """Whether a row is a standard rate that says no more than the time of its case does."""
    if not row.counter or is_independent(row.counter):
        return False
    is_as_certain = row.verdict in ("inconclusive", time.verdict)
    return is_as_certain and direction(row, margin) == direction(time, margin)


def _rank(group: Group) -> tuple[bool, int, bool, float]:
    size = statistics.median_low(map(factor, group.rows))
    return not group.confirmed, get_args(Direction).index(group.direction), group.is_counter, -size
