"""Estimates the budget that would decide the inconclusive rows of a duel."""

import math
from collections.abc import Mapping
from dataclasses import replace

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.statistics.sign_test import min_sequential_pairs
from streamgauge.results.duel import MAX_PAIRS, SPARE_PAIRS, Duel

# The next estimate will scatter, so the interval must be this much narrower than the room it has.
_SAFETY = 1.5
_MIN_GROWTH = 2
_MANY_PAIRS = 100
_WIDTH_PER_SPREAD = 4.5  # For normal noise it is about 3.5 to 4.5, depending on the number of rows.
_SETUP_PAIRS = 4  # Listing the cases and warming up take about as long as this many pairs.


def with_budgets(comparison: Comparison, duel: Duel, alpha: float) -> Comparison:
    """Adds a budget to each required row that more pairs can decide, and one for all of them."""
    needs = {
        row: max(_pairs(row, comparison.margin), min_sequential_pairs(alpha) + SPARE_PAIRS)
        for row in comparison.undecided_rows
        if row.verdict == "inconclusive" and row.reason != "zero or negative"
    }
    too_noisy = {row for row, pairs in needs.items() if pairs > MAX_PAIRS}
    needs = {row: pairs for row, pairs in needs.items() if row not in too_noisy}
    by_case: dict[str, int] = {}
    for row, pairs in needs.items():
        by_case[row.name] = max(by_case.get(row.name, 0), pairs)

    def annotated(row: Row) -> Row:
        if row in too_noisy:
            return replace(row, detail=row.detail or "needs a wider --margin")
        return replace(row, budget=_budget(duel, {row.name: needs[row]})) if row in needs else row

    return replace(
        comparison,
        rows=tuple(map(annotated, comparison.rows)),
        counters=tuple(map(annotated, comparison.counters)),
        budget=_budget(duel, by_case) if by_case else None,
    )


def _pairs(row: Row, margin: float) -> int:
    """The width of an interval falls with the square root of the number of pairs."""
    done = row.pairs or 1
    if not (row.ratio and row.low and row.high) or row.reason == "slow tail":
        return _MIN_GROWTH**2 * done
    room, shift = math.log1p(margin), abs(math.log(row.ratio))
    if row.low > 1 or row.high < 1:  # There is a real change, which uses up part of the margin.
        room = max(room - shift, room / 4)
    if not (room := room or shift):
        return MAX_PAIRS + 1
    half_width = math.log(row.high / row.low) / 2
    if done < _MANY_PAIRS and row.spread is not None:  # The bounds may be outliers that drop out.
        half_width = min(half_width, _WIDTH_PER_SPREAD * row.spread / math.sqrt(done))
    return math.ceil(done * max((_SAFETY * half_width / room) ** 2, _MIN_GROWTH))


def _budget(duel: Duel, pairs: Mapping[str, int]) -> int:
    """Returns whole seconds, rounded up to two digits. The cases share their processes."""
    seconds = 1 + (max(pairs.values()) + _SETUP_PAIRS) * duel.start_up
    seconds += sum((count + _SETUP_PAIRS) * duel.effort(n).seconds for n, count in pairs.items())
    step: int = 10 ** max(int(math.log10(seconds)) - 1, 0)
    return math.ceil(seconds / step) * step
