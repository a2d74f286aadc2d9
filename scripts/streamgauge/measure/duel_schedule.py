"""Plans a duel's pairs and slices. The plan depends only on costs, never on the samples."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError
from streamgauge.results.duel import MAX_PAIRS, Mode, min_pairs

_DEFAULT_PAIRS: Mapping[Mode, int] = {"slices": 64, "processes": 150, "cases": 100}
_MAX_ROUNDS = 6  # A round is one slice on each side.
_ROUND_SECONDS = 0.004  # A case whose round takes longer than this gets fewer rounds.
_SECONDS_PER_CASE = 2.0  # The allowance without --budget. At least 5 cases are counted.
_PLANNED_FRACTION = 0.85  # The rest of the budget is a reserve.
_SPARE_PAIRS = 6  # Added to the minimum, so that one outlier cannot prevent a verdict.


@dataclass(frozen=True, slots=True)
class Costs:
    """Durations in seconds, as observed in the warm-up pair."""

    start_up: float  # Starting both processes.
    rounds: Mapping[str, float]  # For each case, one measurement on both sides.


@dataclass(frozen=True, slots=True)
class DuelSchedule:
    pairs: int
    rounds: Mapping[str, int]  # For each case, the number of rounds in one pair of processes.
    seconds: float


def schedule(
    costs: Costs,
    comparisons: int,
    mode: Mode,
    *,
    pairs: int | None = None,
    budget: float | None = None,
    spent: float = 0.0,
) -> DuelSchedule:
    """Raises StreamgaugeError if `pairs` or `budget` is too small for any verdict."""
    minimum = min_pairs(comparisons)
    if pairs is not None and pairs < minimum:
        raise StreamgaugeError(
            f"{pairs} pairs are too few for a verdict on {comparisons} comparisons; "
            f"give --pairs {minimum} or more"
        )
    left = math.inf if budget is None else (budget - spent) * _PLANNED_FRACTION
    # If time is short, reduce rounds before pairs, because only pairs are independent samples.
    for most in range(_MAX_ROUNDS if mode == "slices" else 1, 0, -1):
        rounds = {
            name: max(min(most, int(most * _ROUND_SECONDS / cost)), 1)
            for name, cost in costs.rounds.items()
        }
        per_pair = costs.start_up + sum(rounds[name] * cost for name, cost in costs.rounds.items())
        if left / per_pair >= (pairs or minimum + _SPARE_PAIRS):
            break
    if left / per_pair < (pairs or minimum):
        needed = math.ceil(spent + (pairs or minimum) * per_pair / _PLANNED_FRACTION)
        raise StreamgaugeError(
            f"a verdict needs {pairs or minimum} pairs, which do not fit in {budget:g} s; "
            f"give --budget {needed} or more, or select fewer cases with --filter"
        )
    if pairs is None and budget is None:
        affordable = int(_SECONDS_PER_CASE * max(len(rounds), 5) / per_pair)
        pairs = max(min(_DEFAULT_PAIRS[mode], affordable), minimum + _SPARE_PAIRS)
    pairs = pairs or min(int(left / per_pair), MAX_PAIRS)
    return DuelSchedule(pairs, rounds, pairs * per_pair)
