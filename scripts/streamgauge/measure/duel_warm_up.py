"""Measures each case of a duel once, to fill the caches and to learn how best to measure it."""

from collections.abc import Callable

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.duel_sampler import PairSampler
from streamgauge.measure.duel_schedule import Costs

REPETITIONS = 10  # For a one-shot case whose iterations are short enough.

_SLOW_START = 0.5  # Seconds for a process that hardly measures anything.
# Google Benchmark repeats a case's setup in each repetition, so it must take less time than this.
_MAX_SETUP = 0.025
_SHORT_ROUND = 0.05  # A round below this is repeated, because the first one is often much slower.
_HANG_FACTOR = 20


def warm_up(
    sampler: PairSampler,
    listing_seconds: float,
    may_change_mode: bool,
    before_case: Callable[[], None],
) -> Costs:
    """Sets the sampler's mode and repetitions. `listing_seconds` is the time to list the cases."""

    def round_seconds(name: str) -> float:
        return sampler.last_seconds[name, 0] + sampler.last_seconds[name, 1]

    def repeat_short_round(name: str, rounds: int) -> bool:
        return sampler.mode == "slices" and rounds < 2 and round_seconds(name) < _SHORT_ROUND

    if sampler.one_shot:
        _warm_up_one_shot(sampler, listing_seconds, may_change_mode, before_case)
    else:
        sampler.measure_pair(sampler.active, repeat_short_round, before_case)
    extra = 2 * sampler.seconds * sampler.one_shot  # Those measurements were shortened.
    rounds = {name: round_seconds(name) + extra for name in sampler.active}
    return Costs(sampler.start_up, rounds, len(sampler.groups(sampler.active)))


def check_time_limit(sampler: PairSampler, name: str, limit: float) -> None:
    """A case that reached the limit counts as hung only if the other side was nowhere near it."""
    quicker, slower = sorted(sampler.last_seconds.get((name, side), 0.0) for side in (0, 1))
    if limit / _HANG_FACTOR < quicker < limit <= slower:
        raise StreamgaugeError(
            f"one measurement of {name} took {quicker:.3g} s on one side and did not finish in "
            f"{limit:.3g} s on the other; give --budget more seconds"
        )


def _warm_up_one_shot(
    sampler: PairSampler,
    listing_seconds: float,
    may_change_mode: bool,
    before_case: Callable[[], None],
) -> None:
    names, seconds = sampler.active, sampler.seconds
    overheads: dict[str, float] = {}

    def measure(*batch: str) -> None:
        sampler.measure_pair(batch, lambda *_: False, before_case)

    def overhead(name: str) -> float:
        """Measures a case in a process of its own. Returns the time outside of its iterations."""
        if name not in overheads:
            measure(name)
            took = min(sampler.last_seconds[name, side] for side in (0, 1))
            timed = max(_iteration_seconds(sampler, name), sampler.seconds)
            overheads[name] = max(took - 2 * timed, 0) if sampler.is_active(name) else 0
        return overheads[name]

    sampler.seconds = seconds / REPETITIONS
    # A program may open its device only when a case runs, so listing the cases proves nothing.
    # One slow case does not prove a slow start either.
    ends = names[:1] + names[1:][-1:]
    if may_change_mode and len(ends) > 1 and all(overhead(name) > _SLOW_START for name in ends):
        sampler.mode = "processes"
    if sampler.mode == "processes":
        sampler.one_shot_start_up = min(map(overhead, ends), default=0)
        for name in filter(sampler.is_active, ends):
            sampler.forget(name)
        measure(*sampler.active)
    else:
        for name in names:
            # Both sides must use the same number, or the cold first iterations would weigh more
            # on one of them.
            if overhead(name) < listing_seconds + _MAX_SETUP and sampler.is_active(name):
                fitting = seconds / max(_iteration_seconds(sampler, name), sampler.seconds)
                sampler.repetitions[name] = max(round(fitting), 1)
    sampler.seconds = seconds


def _iteration_seconds(sampler: PairSampler, name: str) -> float:
    if not sampler.is_active(name):
        return 0.0
    return max(sampler.case(side, name).samples[-1].real_ns for side in (0, 1)) / 1e9
