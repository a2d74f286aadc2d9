"""Takes the paired samples of a duel, and records how long they take."""

import contextlib
import random
import statistics
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from streamgauge.measure.benchmark import Benchmark, environment_of
from streamgauge.results.context import Context
from streamgauge.results.duel import Effort, Mode
from streamgauge.results.model import Case, Result, Sample
from streamgauge.results.revisions import FIRST

_MAX_CASES_PER_FILTER = 100  # The filter is a command-line argument, whose length is limited.


class DuelBenchmark(Benchmark, Protocol):
    stays_running: bool  # If it is false, every call to `sample` starts a process.
    listing_seconds: float  # The duration of a process that measures nothing.

    def sample(self, names: Sequence[str], seconds: float, repetitions: int = 1) -> dict[str, Case]:
        """Measures each case for about `seconds`, divided into `repetitions` samples if it can.

        A name is absent from the result if it turns out not to be a case.
        """


class PairSampler:
    """Collects the samples of side 0 (base) and side 1 (new)."""

    def __init__(
        self,
        benchmarks: Sequence[DuelBenchmark],
        mode: Mode,
        seconds: float,
        clock: Callable[[], float],
    ) -> None:
        self.mode, self.seconds = mode, seconds
        self.repetitions: dict[str, int] = {}  # For each case that takes more than one.
        self.last_seconds: dict[tuple[str, int], float] = {}  # By case and side.
        self._benchmarks, self._clock = benchmarks, clock
        self._cases = [dict(benchmark.cases) for benchmark in benchmarks]
        self._positions = {name: n for n, name in enumerate(benchmarks[0].cases)}
        self._samples: dict[tuple[str, int], list[Sample]] = {}
        self._pairs: dict[str, int] = {}
        self._spent: dict[str, float] = {}
        self._start_ups: list[float] = []
        self._busy = 0.0  # The total time inside measurements.
        # A process of a one-shot benchmark does not say how much of its time was the start-up.
        self.one_shot_start_up = 0.0

    @property
    def one_shot(self) -> bool:
        return not self._benchmarks[0].stays_running

    @property
    def active(self) -> list[str]:
        return list(filter(self.is_active, self._cases[0]))

    @property
    def start_up(self) -> float:
        """The recent time to start and end one process on each side, which the cases share."""
        return statistics.median(self._start_ups[-5:] or [0]) + 2 * self.one_shot_start_up

    def is_active(self, name: str) -> bool:
        """Whether both sides have the case in the same revision, and neither fails or skips it."""
        base, new = (cases.get(name) for cases in self._cases)
        return bool(
            base
            and new
            and not (base.errors or base.skip or new.errors or new.skip)
            and (base.revision or FIRST) == (new.revision or FIRST)
        )

    def is_core(self, name: str) -> bool:
        return any(b.cases[name].core for b in self._benchmarks if name in b.cases)

    def group(self, name: str) -> Hashable:
        """Cases can share a process only if their groups are equal."""
        environments = (environment_of(b.cases[name]) for b in self._benchmarks if name in b.cases)
        in_filter = self.one_shot and self.mode == "processes"
        return *environments, in_filter and self._positions.get(name, 0) // _MAX_CASES_PER_FILTER

    def groups(self, names: Sequence[str]) -> list[list[str]]:
        """Core cases go first, before others can affect their process."""
        groups: dict[Hashable, list[str]] = {}
        for name in sorted(names, key=lambda name: not self.is_core(name)):
            groups.setdefault(self.group(name), []).append(name)
        return list(groups.values())

    def effort(self, name: str) -> Effort:
        pairs = self._pairs.get(name, 0)
        return Effort(pairs, self._spent.get(name, 0.0) / max(pairs, 1))

    def case(self, side: int, name: str) -> Case:
        return replace(self._cases[side][name], samples=tuple(self._samples.get((name, side), ())))

    def result(self, side: int, names: Sequence[str] | None = None) -> Result:
        cases = {name: self.case(side, name) for name in names or self._cases[side]}
        benchmark = self._benchmarks[side]
        return Result(benchmark.label, Context(benchmark.context), cases)

    def forget(self, name: str) -> None:
        """Discards the samples of a case, as after its warm-up."""
        self._samples[name, 0], self._samples[name, 1] = [], []
        self._pairs[name], self._spent[name] = 0, 0.0

    def measure_unpaired(self, before_case: Callable[[], None]) -> None:
        """Measures once each case that cannot be compared, to find out whether it fails."""
        for side, cases in enumerate(self._cases):
            unpaired = [n for n, case in cases.items() if not case.skip and not self.is_active(n)]
            for names in self.groups(unpaired):
                self._measure_one_side(side, names, before_case)

    def measure_pair(
        self,
        names: Sequence[str],
        more_rounds: Callable[[str, int], bool],
        before_case: Callable[[], None] = lambda: None,
    ) -> None:
        """Measures the cases in new processes. The sign test relies on the random order.

        `more_rounds` takes a case and the number of rounds that it has had in this pair.
        """
        kept = {name: len(self._samples.get((name, 0), ())) for name in names}
        for group in self.groups(names):
            began, busy = self._clock(), self._busy
            if self.mode == "processes":
                for side in _random_order():
                    self._measure_one_side(side, group, before_case)
            else:
                with self._started(_random_order(), group[0]):
                    for name in group:
                        before_case()
                        self._measure_rounds(name, more_rounds)
            self._start_ups.append(max(self._clock() - began - (self._busy - busy), 0))
        for name in names:
            skipping = [s for s in (0, 1) if name in self._cases[s] and self._cases[s][name].skip]
            if not skipping:
                self._pairs[name] = self._pairs.get(name, 0) + 1
            # A skip ends the case and leaves its last pair incomplete. The earlier pairs count.
            for side in (0, 1) if skipping and kept[name] else skipping:
                del self._samples.setdefault((name, side), [])[kept[name] :]

    def _measure_rounds(self, name: str, more_rounds: Callable[[str, int], bool]) -> None:
        rounds = 0
        while not rounds or (self.is_active(name) and more_rounds(name, rounds)):
            for side in _random_order():
                self._measure(side, [name])
            rounds += 1

    def _measure_one_side(
        self, side: int, names: Sequence[str], before_case: Callable[[], None]
    ) -> None:
        together = self.one_shot and self.mode == "processes"
        with self._started([side], names[0]):
            for batch in [names] if together else [[name] for name in names]:
                before_case()
                self._measure(side, batch)

    def _measure(self, side: int, names: Sequence[str]) -> None:
        benchmark, cases = self._benchmarks[side], self._cases[side]
        repetitions = self.repetitions.get(names[0], 1)
        began = self._clock()
        measured = benchmark.sample(names, self.seconds, repetitions)
        took = self._clock() - began
        self._busy += took
        each = max(took - self.one_shot_start_up, self.seconds * len(names)) / len(names)
        for name in names:
            self.last_seconds[name, side] = each
            self._spent[name] = self._spent.get(name, 0.0) + each
            if (case := measured.get(name)) is None:
                cases.pop(name, None)
                continue
            self._samples.setdefault((name, side), []).extend(_exactly(repetitions, case.samples))
            cases[name] = replace(benchmark.cases[name], errors=case.errors, skip=case.skip)

    @contextlib.contextmanager
    def _started(self, sides: Sequence[int], name: str) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for benchmark in (self._benchmarks[side] for side in sides):
                stack.enter_context(benchmark.start(environment_of(benchmark.cases[name])))
            yield


def _exactly(count: int, samples: Sequence[Sample]) -> Sequence[Sample]:
    """A case may set its own number of repetitions. The median one then stands for all."""
    if len(samples) in (0, count):
        return samples
    return [sorted(samples, key=lambda sample: sample.real_ns)[len(samples) // 2]] * count


def _random_order() -> list[int]:
    return random.sample((0, 1), 2)
