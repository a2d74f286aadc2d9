"""How many pairs and slices a duel takes. It is fixed from costs alone, before any sample."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError
from streamgauge.results.duel import Mode, min_pairs

MAX_PAIRS = 2000

_PAIRS: Mapping[Mode, int] = {"slices": 64, "processes": 150, "cases": 100}
_SLICES = 6
_ROUND = 0.004  # seconds; a case whose round of two slices takes longer gets fewer rounds
_PER_CASE = 2.0  # seconds that a duel without a budget allows itself, for at least 5 cases
_RESERVE = 0.85  # the share of a budget that is planned
_SPARE_PAIRS = 6  # beyond the fewest, so that one stray pair does not undo a verdict


@dataclass(frozen=True, slots=True)
class Costs:
    """Seconds, as the warm-up pair took them."""

    start_up: float  # of a pair of processes
    rounds: Mapping[str, float]  # one measurement of each case on both sides


@dataclass(frozen=True, slots=True)
class Schedule:
    pairs: int
    rounds: Mapping[str, int]  # of each case, within one pair
    seconds: float


def schedule(
    costs: Costs,
    comparisons: int,
    mode: Mode,
    *,
    pairs: int | None = None,
    budget: float | None = None,
    spent: float = 0.0,
) -> Schedule:
    """Raises StreamgaugeError where `pairs` or `budget` would leave every case undecided."""
    fewest = min_pairs(comparisons)
    if pairs is not None and pairs < fewest:
        raise StreamgaugeError(
            f"{pairs} pairs can decide nothing among {comparisons} comparisons; "
            f"give --pairs {fewest} or more"
        )
    left = math.inf if budget is None else (budget - spent) * _RESERVE
    # Short of time, slices go before pairs do: only pairs are samples.
    for most in range(_SLICES if mode == "slices" else 1, 0, -1):
        rounds = {
            name: max(min(most, int(most * _ROUND / cost)), 1)
            for name, cost in costs.rounds.items()
        }
        each = costs.start_up + sum(rounds[name] * cost for name, cost in costs.rounds.items())
        if left / each >= (pairs or fewest + _SPARE_PAIRS):
            break
    if left / each < (pairs or fewest):
        needed = math.ceil(spent + (pairs or fewest) * each / _RESERVE)
        raise StreamgaugeError(
            f"a verdict takes {pairs or fewest} pairs, which do not fit in {budget:g} s; "
            f"give --budget {needed} or more, or fewer cases with --filter"
        )
    if pairs is None and budget is None:
        affordable = int(_PER_CASE * max(len(rounds), 5) / each)
        pairs = max(min(_PAIRS[mode], affordable), fewest + _SPARE_PAIRS)
    pairs = pairs or min(int(left / each), MAX_PAIRS)
    return Schedule(pairs, rounds, pairs * each)
