"""Divides the time of a duel among its cases. It computes, and neither measures nor judges."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError
from streamgauge.results.duel import MAX_PAIRS, SPARE_PAIRS, Mode, min_pairs

_SECONDS_PER_CASE, _MIN_SECONDS = 1.0, 10.0  # The time limit without --budget.
_MAX_ROUNDS = 6  # A round is one measurement on each side.
_ROUND_SECONDS = 0.004  # A case whose round takes longer than this gets fewer rounds.
_MAX_SECONDS = 0.1  # The longest measurement that a slow start leads to.
_PLANNED_FRACTION = 0.85  # The rest of the budget is a reserve.
# If this fraction of the time gives every case an interval, that is done before anything else.
_FIRST_PASS_FRACTION = 0.7
_WORK_PER_START = 8  # A pair of processes measures for up to this many times its start-up.
_CORE_WEIGHT, _SUSPECT_WEIGHT = 8, 8


@dataclass(frozen=True, slots=True)
class Costs:
    """Durations in seconds, as observed in the warm-up."""

    start_up: float  # Starting and ending one process on each side.
    rounds: Mapping[str, float]  # For each case, one measurement on both sides.
    groups: int = 1  # The number of pairs of processes that it takes to measure every case.


@dataclass(frozen=True, slots=True)
class Plan:
    pairs: int | None  # If it is None, each case runs until it is decided.
    rounds: Mapping[str, int]  # For each case, the number of rounds in one pair of processes.
    seconds: float  # The length of one measurement.
    costs: Mapping[str, float]  # For each case, the expected seconds per pair.
    duration: float  # The time limit, or the expected duration of a fixed number of pairs.


@dataclass(frozen=True, slots=True)
class Candidate:
    """An undecided case."""

    name: str
    group: Hashable  # Only cases of one group can share a process.
    pairs: int
    cost: float  # Seconds per pair, without the start-up.
    core: bool = False
    suspect: bool = False


def plan(
    costs: Costs,
    mode: Mode,
    seconds: float,
    comparisons: int,
    first_look: int,
    *,
    lengthen: bool = True,
    pairs: int | None = None,
    budget: float | None = None,
    spent: float = 0.0,
) -> Plan:
    """Raises StreamgaugeError if `pairs` or `budget` is too small for any verdict.

    `first_look` is the number of pairs at which a case that may stop early can first be decided.
    """
    minimum, enough = min_pairs(comparisons), first_look + SPARE_PAIRS
    require_pairs(pairs, comparisons)
    left = math.inf if budget is None else (budget - spent) * _PLANNED_FRACTION
    # If time is short, measure less in each pair, because only pairs are independent samples.
    for rounds, length in _efforts(costs, mode, seconds, lengthen):
        each = {n: rounds[n] * (cost + 2 * (length - seconds)) for n, cost in costs.rounds.items()}
        per_pair = costs.groups * costs.start_up + sum(each.values())
        if left / per_pair >= (pairs or enough):
            break
    affordable = left / per_pair
    at_best = left / (costs.start_up + min(each.values()))
    if not pairs and minimum <= affordable < enough and at_best < 3 * enough:
        pairs = int(affordable)  # The start-ups fill the budget, and one look needs fewer pairs.
    if (affordable < pairs) if pairs else (at_best < first_look):
        needed = math.ceil(spent + (pairs or minimum) * per_pair / _PLANNED_FRACTION)
        raise StreamgaugeError(
            f"a verdict needs {pairs or minimum} pairs, which do not fit in {budget:g} s; "
            f"give --budget {needed} or more, or select fewer cases with --filter"
        )
    if pairs:
        return Plan(pairs, rounds, length, each, spent + pairs * per_pair)
    usual = max(_SECONDS_PER_CASE * len(each), _MIN_SECONDS)
    limit = budget or math.ceil(max(usual, spent + enough * per_pair / _FIRST_PASS_FRACTION))
    return Plan(None, rounds, length, each, limit)


def require_pairs(pairs: int | None, comparisons: int) -> None:
    if pairs is not None and pairs < (minimum := min_pairs(comparisons)):
        raise StreamgaugeError(
            f"{pairs} pairs are too few for a verdict on {comparisons} comparisons; "
            f"give --pairs {minimum} or more"
        )


def next_pair(
    candidates: Sequence[Candidate], start_up: float, first_look: int, left: float
) -> list[str]:
    """Chooses the cases for the next pair of processes. Returns none if no case fits in `left`.

    A case gets pairs in inverse proportion to the square root of its cost, which minimizes the sum
    of the variances. Core cases and suspects count more.
    """

    def missing(case: Candidate) -> int:
        return max(first_look - case.pairs, 1)

    def priority(case: Candidate) -> tuple[bool, float]:
        weight = _CORE_WEIGHT**case.core * _SUSPECT_WEIGHT**case.suspect
        can_wait = first_pass and case.pairs >= first_look
        return can_wait, case.cost * max(case.pairs + 1, first_look) ** 2 / weight

    owed = sum(missing(case) * case.cost for case in candidates if case.pairs < first_look)
    first_pass = owed * (1 + 1 / _WORK_PER_START) <= _FIRST_PASS_FRACTION * left
    chosen: list[Candidate] = []
    work = committed = 0.0
    starts = 0
    for case in sorted((c for c in candidates if c.pairs < MAX_PAIRS), key=priority):
        if chosen and (
            case.group != chosen[0].group or work + case.cost > _WORK_PER_START * start_up
        ):
            continue
        # Pairs are wasted on a case that cannot reach its first look.
        if max(starts, missing(case)) * start_up + committed + missing(case) * case.cost <= left:
            chosen.append(case)
            work += case.cost
            committed += missing(case) * case.cost
            starts = max(starts, missing(case))
    return [case.name for case in chosen]


def _efforts(
    costs: Costs, mode: Mode, seconds: float, lengthen: bool
) -> Iterator[tuple[dict[str, int], float]]:
    """Yields the rounds of each case and the length of a measurement, most thorough first."""
    max_rounds = _MAX_ROUNDS if mode == "slices" else 1
    for most in range(max_rounds, 0, -1):
        rounds = {
            name: max(min(most, int(most * _ROUND_SECONDS / cost)), 1)
            for name, cost in costs.rounds.items()
        }
        if lengthen and most == max_rounds:
            # If processes start slowly, as on a GPU, a longer measurement costs almost nothing.
            overhead = costs.groups * costs.start_up
            if mode == "cases":  # Here every measurement starts a process.
                overhead = min(costs.rounds.values()) * len(rounds)
            longer = min(overhead / 4 / (2 * sum(rounds.values())), _MAX_SECONDS)
            if longer > 3 * seconds:
                yield rounds, longer
        yield rounds, seconds
