"""Measures two commands in alternation, so that changes in machine conditions affect both alike."""

import contextlib
import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from streamgauge.analysis.metrics import DEFAULT, Selection, is_independent
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import Benchmark, compile_filter, environment_of
from streamgauge.measure.duel_schedule import Costs, schedule
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.served import ServedBenchmark, can_serve
from streamgauge.results.context import Context
from streamgauge.results.duel import Duel, Mode, min_pairs
from streamgauge.results.google_benchmark import to_result
from streamgauge.results.model import Case, Result
from streamgauge.results.revisions import FIRST

# The length of one measurement. Shorter ones leave the machine less time to change between sides.
_SECONDS: Mapping[Mode, float] = {"slices": 0.00025, "processes": 0.001, "cases": 0.002}
_MAX_SECONDS = 0.1
_PROGRESS_SECONDS = 5


@dataclass(frozen=True, slots=True)
class DuelOptions:
    """The constructor validates the options, so that a mistake is reported before a long build."""

    pattern: str = ""  # Searched for in each case's name.
    mode: Mode | None = None
    pairs: int | None = None
    budget: float | None = None  # Seconds for the whole duel.
    min_time: float | None = None  # Seconds for one measurement.
    selection: Selection = DEFAULT  # What will be judged.

    def __post_init__(self) -> None:
        for flag, seconds in (("--budget", self.budget), ("--min-time", self.min_time)):
            if seconds is not None and not 1e-6 <= seconds < math.inf:
                raise StreamgaugeError(
                    f"{flag} {seconds:g} is not a valid duration; give a positive number of seconds"
                )
        compile_filter(self.pattern)


def duel(
    base: Sequence[str],
    new: Sequence[str],
    options: DuelOptions,
    log: Callable[[str], None] = lambda _: None,
) -> Duel:
    """Measures two commands. `analysis.duel` turns the samples into verdicts."""
    began, budget = time.monotonic(), options.budget
    benchmarks, mode = _open_benchmarks((base, new), options.pattern, options.mode)
    if not any(benchmark.cases for benchmark in benchmarks):
        raise StreamgaugeError(f"--filter {options.pattern!r} matches no case of either command")

    sampler = _PairSampler(benchmarks, mode, options.min_time or _SECONDS[mode])
    sampler.measure_unpaired()
    costs = sampler.warm_up()
    done = 0
    if sampler.active:
        if mode != "slices" and not options.min_time:
            costs = sampler.lengthen_measurements(costs)
        comparisons = sampler.count_comparisons(options.selection)
        spent = time.monotonic() - began
        plan = schedule(costs, comparisons, mode, pairs=options.pairs, budget=budget, spent=spent)
        log(f"mode {mode}: {plan.pairs} pairs, about {max(plan.seconds, 1):.0f} s")
        sampler.discard_samples()
        reported = time.monotonic()
        while done < plan.pairs and sampler.active:
            sampler.measure_pair(plan.rounds)
            done += 1
            now = time.monotonic()
            if budget and now - began > budget and min_pairs(comparisons) <= done < plan.pairs:
                log(f"the budget ran out after {done} pairs")
                break
            if now - reported > _PROGRESS_SECONDS:
                log(f"pair {done} of {plan.pairs}")
                reported = now
    return Duel(sampler.result(0), sampler.result(1), mode, done, time.monotonic() - began)


def _open_benchmarks(
    commands: Sequence[Sequence[str]], pattern: str, mode: Mode | None
) -> tuple[Sequence[Benchmark], Mode]:
    if not all(map(can_serve, commands)):
        if mode in (None, "cases"):
            return [OneShotBenchmark(command, pattern) for command in commands], "cases"
        raise StreamgaugeError(
            f"--mode {mode} needs streamgauge-bench on both sides; use --mode cases"
        )
    served = [ServedBenchmark(command, pattern) for command in commands]
    if mode == "cases":
        return [
            OneShotBenchmark(command, pattern, map(environment_of, side.cases.values()))
            for command, side in zip(commands, served, strict=True)
        ], mode
    # Two live processes make a GPU switch contexts, which has not been shown to be harmless.
    on_gpu = any(side.device_kind != "cpu" for side in served)
    return served, mode or ("processes" if on_gpu else "slices")


class _PairSampler:
    """Collects the samples of side 0 (base) and side 1 (new)."""

    def __init__(self, benchmarks: Sequence[Benchmark], mode: Mode, seconds: float) -> None:
        self._benchmarks, self._mode, self._seconds = benchmarks, mode, seconds
        self._cases = [dict(benchmark.cases) for benchmark in benchmarks]
        self._last_seconds: dict[tuple[str, int], float] = {}

    @property
    def active(self) -> list[str]:
        """The cases that both sides have in the same revision, and that neither fails or skips."""
        base, new = self._cases
        return [
            name
            for name, case in base.items()
            if name in new
            and not any(c.errors or c.skip for c in (case, new[name]))
            and (case.revision or FIRST) == (new[name].revision or FIRST)
        ]

    def result(self, side: int) -> Result:
        benchmark = self._benchmarks[side]
        return Result(benchmark.label, Context(benchmark.context), self._cases[side])

    def count_comparisons(self, selection: Selection) -> int:
        """Counts the times and counters that will share the false alarm rate."""
        cases = (self._cases[1][name] for name in self.active)
        return sum(1 + sum(map(is_independent, selection.counters(case))) for case in cases)

    def measure_unpaired(self) -> None:
        """Measures once each case that cannot be compared, to find out whether it fails."""
        active = set(self.active)
        for side, cases in enumerate(self._cases):
            unpaired = [n for n, case in cases.items() if not case.skip and n not in active]
            for names in self._group_by_environment(unpaired):
                self._measure_one_side(side, names)

    def warm_up(self) -> Costs:
        """Measures one pair, to fill the caches and to learn how long a pair takes."""
        names, count = self.active, 2 if self._mode == "slices" else 1
        began = time.monotonic()
        self.measure_pair(dict.fromkeys(names, count))
        rounds = {n: self._last_seconds[n, 0] + self._last_seconds[n, 1] for n in names}
        start_up = max(time.monotonic() - began - count * sum(rounds.values()), 0)
        return Costs(start_up, {name: rounds[name] for name in self.active})

    def lengthen_measurements(self, costs: Costs) -> Costs:
        """If processes start slowly, as on a GPU, a longer measurement costs almost nothing."""
        each = (costs.start_up + sum(costs.rounds.values())) / (2 * len(self.active))
        longer = min(each / 4, _MAX_SECONDS)
        if longer <= 3 * self._seconds:
            return costs
        extra = 2 * (longer - self._seconds)
        self._seconds = longer
        return replace(costs, rounds={name: cost + extra for name, cost in costs.rounds.items()})

    def discard_samples(self) -> None:
        for name in self.active:
            for cases in self._cases:
                cases[name] = replace(cases[name], samples=())

    def measure_pair(self, rounds: Mapping[str, int]) -> None:
        """Measures every active case. The sign test is valid only because the order is random."""
        for names in self._group_by_environment(self.active):
            if self._mode == "processes":
                for side in _random_order():
                    self._measure_one_side(side, names)
            else:
                self._measure_interleaved(names, rounds)

    def _group_by_environment(self, names: Sequence[str]) -> list[list[str]]:
        """Each group shares a process. Core cases go first, before others can affect it."""
        declared = {n: [b.cases[n] for b in self._benchmarks if n in b.cases] for n in names}
        groups: dict[object, list[str]] = {}
        for name in sorted(names, key=lambda n: not any(case.core for case in declared[n])):
            groups.setdefault(tuple(map(environment_of, declared[name])), []).append(name)
        return list(groups.values())

    def _measure_one_side(self, side: int, names: Sequence[str]) -> None:
        with self._started([side], names):
            for name in names:
                self._measure(side, name)

    def _measure_interleaved(self, names: Sequence[str], rounds: Mapping[str, int]) -> None:
        with self._started(_random_order(), names):
            for name in names:
                for _ in range(rounds[name]):
                    first, second = (self._measure(side, name) for side in _random_order())
                    if not (first and second):
                        break

    def _measure(self, side: int, name: str) -> bool:
        """Returns whether the case produced a sample."""
        benchmark, cases = self._benchmarks[side], self._cases[side]
        began = time.monotonic()
        reply = benchmark.measure(name, self._seconds)
        if reply.error is not None:  # The failure may have left the device in a bad state.
            benchmark.stop()
        measured = to_result({"benchmarks": list(reply.rows)}, benchmark.label).cases
        self._last_seconds[name, side] = time.monotonic() - began
        if not reply.rows:
            cases.pop(name, None)
            return False
        case = next(iter(measured.values()), Case(name, errors=("returned no measurement",)))
        samples = cases[name].samples + case.samples
        cases[name] = replace(
            benchmark.cases[name], samples=samples, errors=case.errors, skip=case.skip
        )
        return bool(case.samples)

    @contextlib.contextmanager
    def _started(self, sides: Sequence[int], names: Sequence[str]) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for benchmark in (self._benchmarks[side] for side in sides):
                stack.enter_context(benchmark.start(environment_of(benchmark.cases[names[0]])))
            yield


def _random_order() -> list[int]:
    return random.sample((0, 1), 2)
