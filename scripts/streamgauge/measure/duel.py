"""Measures two commands in alternation, so that changes in machine conditions affect both alike."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from streamgauge.analysis.duel.stopping import State, state
from streamgauge.analysis.metrics import DEFAULT, Selection, is_independent
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import duel_schedule as schedule
from streamgauge.measure.benchmark import NO_LIMITS, Limits, compile_filter, environment_of
from streamgauge.measure.duel_sampler import DuelBenchmark, PairSampler
from streamgauge.measure.duel_warm_up import check_time_limit, warm_up
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.serve import CASE_TIMEOUT
from streamgauge.measure.served import ServedBenchmark, can_serve
from streamgauge.results.duel import ALPHA, Duel, Mode

# The length of one measurement. Shorter ones leave the machine less time to change between sides.
_SECONDS: Mapping[Mode, float] = {"slices": 0.00025, "processes": 0.001, "cases": 0.001}
_MIN_TIMEOUT = 2.0
_LOOK_GROWTH = 1.1  # Judging a case takes time, so it is done only after this many more pairs.
_PROGRESS_LINES, _PROGRESS_SECONDS = 10, 3.0


@dataclass(frozen=True, slots=True)
class DuelOptions:
    """The constructor validates the options, so that a mistake is reported before a long build."""

    pattern: str = ""  # Searched for in each case's name.
    mode: Mode | None = None
    pairs: int | None = None
    budget: float | None = None  # Seconds for the whole duel.
    min_time: float | None = None  # Seconds for one measurement.
    selection: Selection = DEFAULT  # What will be judged.
    margin: float = 0.02  # The fraction that it will be judged by.

    def __post_init__(self) -> None:
        for flag, seconds in (("--budget", self.budget), ("--min-time", self.min_time)):
            if seconds is not None and not 1e-6 <= seconds < math.inf:
                raise StreamgaugeError(
                    f"{flag} {seconds:g} is not a valid duration; give a positive number of seconds"
                )
        compile_filter(self.pattern)

    @property
    def limits(self) -> Limits:
        """A verdict needs at least 18 measurements, so none may take a quarter of the budget."""
        if self.budget is None:
            return NO_LIMITS
        return Limits(max(self.budget, _MIN_TIMEOUT), max(self.budget / 4, _MIN_TIMEOUT))


def duel(
    base: Sequence[str],
    new: Sequence[str],
    options: DuelOptions,
    log: Callable[[str], None] = lambda _: None,
) -> Duel:
    """Measures two commands. `analysis.duel` turns the samples into verdicts."""
    began = time.monotonic()
    benchmarks, mode = _open_benchmarks((base, new), options)
    return duel_benchmarks(benchmarks, mode, options, log, lambda: time.monotonic() - began)


def duel_benchmarks(
    benchmarks: Sequence[DuelBenchmark],
    mode: Mode,
    options: DuelOptions,
    log: Callable[[str], None],
    clock: Callable[[], float],
) -> Duel:
    """`clock` returns the seconds since the duel began."""
    if not any(benchmark.cases for benchmark in benchmarks):
        raise StreamgaugeError(f"--filter {options.pattern!r} matches no case of either command")
    sampler = PairSampler(benchmarks, mode, options.min_time or _SECONDS[mode], clock)
    listing_seconds = min(benchmark.listing_seconds for benchmark in benchmarks)
    return _Session(sampler, options, log, clock).run(listing_seconds)


def _open_benchmarks(
    commands: Sequence[Sequence[str]], options: DuelOptions
) -> tuple[Sequence[DuelBenchmark], Mode]:
    pattern, mode, limits = options.pattern, options.mode, options.limits
    if not all(can_serve(command, limits) for command in commands):
        if mode == "slices":
            raise StreamgaugeError(
                f"--mode {mode} needs streamgauge-bench on both sides; use --mode cases"
            )
        return [OneShotBenchmark(c, pattern, limits=limits) for c in commands], mode or "cases"
    served = [ServedBenchmark(command, pattern, CASE_TIMEOUT, limits) for command in commands]
    if mode == "cases":
        return [
            OneShotBenchmark(command, pattern, map(environment_of, side.cases.values()), limits)
            for command, side in zip(commands, served, strict=True)
        ], mode
    # Two live processes make a GPU switch contexts, which has not been shown to be harmless.
    on_gpu = any(side.device_kind != "cpu" for side in served)
    return served, mode or ("processes" if on_gpu else "slices")


class _Session:
    """Runs one duel: the warm-up, and then either a fixed number of pairs or as many as needed."""

    def __init__(
        self,
        sampler: PairSampler,
        options: DuelOptions,
        log: Callable[[str], None],
        clock: Callable[[], float],
    ) -> None:
        self._sampler, self._options, self._log, self._clock = sampler, options, log, clock
        self._measured: set[str] = set()  # The cases that are past their warm-up.
        self._comparisons: dict[str, int] = {}  # The rows of each case that share ALPHA.
        self._reported = clock()

    def run(self, listing_seconds: float) -> Duel:
        # SciPy takes long to load, and the command line imports this module for its options.
        from streamgauge.analysis.statistics.sign_test import min_sequential_pairs

        sampler, options = self._sampler, self._options
        schedule.require_pairs(options.pairs, min(len(sampler.active), 1))
        self._continue_warm_up()
        if options.budget and sampler.active:
            self._log(f"measuring {self._cases()} for at most {options.budget:g} s")
        costs = self._warm_up(listing_seconds)
        if not sampler.active:
            return self._duel(sequential=False)

        for name in sampler.active:
            self._count_comparisons(name)
        comparisons = sum(self._comparisons.values())
        first_look = min_sequential_pairs(ALPHA / comparisons)
        plan = schedule.plan(
            costs,
            sampler.mode,
            sampler.seconds,
            comparisons,
            first_look,
            lengthen=not options.min_time,
            pairs=options.pairs,
            budget=options.budget,
            spent=self._clock(),
        )
        sampler.seconds = plan.seconds
        if plan.pairs:
            about = f"about {max(plan.duration, 1):.0f} s"
            self._log(f"measuring {self._cases()} in {plan.pairs} pairs, which take {about}")
            self._measure_fixed(plan, plan.pairs)
        else:
            if not options.budget:
                self._log(f"measuring {self._cases()} for at most {plan.duration:g} s")
            self._measure_until_decided(plan, first_look)
        return self._duel(sequential=not plan.pairs)

    def _warm_up(self, listing_seconds: float) -> schedule.Costs:
        sampler, options = self._sampler, self._options
        names = sampler.active
        sampler.measure_unpaired(self._continue_warm_up)
        costs = warm_up(sampler, listing_seconds, not options.mode, self._continue_warm_up)
        for name in names:
            if not sampler.is_active(name):
                check_time_limit(sampler, name, options.limits.measurement)
        return costs

    def _continue_warm_up(self) -> None:
        budget = self._options.budget or math.inf
        if self._clock() > budget:
            times = self._sampler.last_seconds
            slowest = max(times, key=times.__getitem__, default=None)
            cause = f", of which {slowest[0]} took {times[slowest]:.3g} s" if slowest else ""
            raise StreamgaugeError(
                f"the warm-up did not finish in {budget:g} s{cause}; "
                "give --budget more seconds, or select fewer cases with --filter"
            )

    def _measure_fixed(self, plan: schedule.Plan, pairs: int) -> None:
        for done in range(1, pairs + 1):
            if not (names := self._sampler.active):
                break
            self._measure_pair(names, plan)
            if self._clock() > (self._options.budget or math.inf) and done < pairs:
                self._log(f"the budget ran out after {done} pairs")
                break
            self._report(plan, f"pair {done} of {pairs}")

    def _measure_until_decided(self, plan: schedule.Plan, first_look: int) -> None:
        sampler = self._sampler
        total = len(sampler.active)
        next_look = dict.fromkeys(sampler.active, first_look)
        undecided = {
            name: schedule.Candidate(name, sampler.group(name), 0, cost, sampler.is_core(name))
            for name, cost in plan.costs.items()
        }
        while names := schedule.next_pair(
            list(undecided.values()), sampler.start_up, first_look, plan.duration - self._clock()
        ):
            self._measure_pair(names, plan)
            for name in names:
                effort, case = sampler.effort(name), undecided[name]
                case = replace(case, pairs=effort.pairs, cost=effort.seconds)
                found = None if sampler.is_active(name) else "decided"
                if not found and effort.pairs >= next_look[name]:
                    next_look[name] = math.ceil(effort.pairs * _LOOK_GROWTH)
                    found = self._look(name)
                    case = replace(case, suspect=found == "suspect")
                undecided[name] = case
                if found == "decided":
                    del undecided[name]
            decided = f"{total - len(undecided)} of {total} cases decided"
            self._report(plan, f"{self._clock():.0f} of {plan.duration:g} s: {decided}")

    def _measure_pair(self, names: Sequence[str], plan: schedule.Plan) -> None:
        first = [name for name in names if name not in self._measured]
        for name in first:
            self._sampler.forget(name)
        self._measured.update(first)
        self._sampler.measure_pair(names, lambda name, rounds: rounds < plan.rounds[name])
        for name in filter(self._sampler.is_active, first):
            self._count_comparisons(name)  # A longer measurement may report more counters.

    def _count_comparisons(self, name: str) -> None:
        counters = self._options.selection.counters(self._sampler.case(1, name))
        self._comparisons[name] = 1 + sum(map(is_independent, counters))

    def _look(self, name: str) -> State:
        from streamgauge.analysis.duel.decision import judge_case

        comparisons = sum(self._comparisons.values())
        duel, options = self._duel(sequential=True, names=[name]), self._options
        return state(judge_case(duel, comparisons, options.margin, options.selection))

    def _duel(self, *, sequential: bool, names: Sequence[str] | None = None) -> Duel:
        sampler = self._sampler
        measured = names or {*sampler.active, *self._measured}
        efforts = {name: sampler.effort(name) for name in measured}
        return Duel(
            sampler.result(0, names),
            sampler.result(1, names),
            sampler.mode,
            max((effort.pairs for effort in efforts.values()), default=0),
            self._clock(),
            efforts,
            sampler.start_up,
            sequential,
        )

    def _cases(self) -> str:
        count = len(self._sampler.active)
        return f"{count} case{'s' * (count != 1)}"

    def _report(self, plan: schedule.Plan, progress: str) -> None:
        if self._clock() - self._reported > max(plan.duration / _PROGRESS_LINES, _PROGRESS_SECONDS):
            self._log(progress)
            self._reported = self._clock()
