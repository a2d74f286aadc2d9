"""The sampling loop of `run`: each round measures cases in fresh processes."""

import random
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import Benchmark, Reply, environment_of
from streamgauge.measure.rows import error_row
from streamgauge.measure.run_schedule import RunSchedule


@dataclass(frozen=True, slots=True)
class Step:
    """One attempt to measure a case."""

    case: str
    reply: Reply
    done: float  # The fraction of the run that is complete.


@dataclass(frozen=True, slots=True)
class _Group:
    """Identifies the cases that can share a process."""

    benchmark: Benchmark
    environment: Environment = ()


class Rounds:
    """The main group holds the first benchmark's cases that need no special environment."""

    def __init__(
        self, benchmarks: Sequence[Benchmark], schedule: RunSchedule, *, filtered: bool = False
    ) -> None:
        self._schedule, self._filtered = schedule, filtered
        self._main = _Group(benchmarks[0])
        self._groups: dict[_Group, list[str]] = {self._main: []}
        self._core: set[str] = set()
        for benchmark in benchmarks:
            for name, case in benchmark.cases.items():
                if case.skip is None:
                    group = _Group(benchmark, environment_of(case))
                    self._groups.setdefault(group, []).append(name)
                    self._core |= {name} if case.core else set()
        self._spent = {name: 0.0 for names in self._groups.values() for name in names}
        self._non_core_count = len(self._spent) - len(self._core)
        self._attempts: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._abandoned: set[str] = set()

    def processes(self) -> Iterator[tuple[Environment, Generator[Step, None, None]]]:
        """Yields each process's environment and steps. Exhaust the steps before going on.

        The steps raise StreamgaugeError if the main group's process does not start.
        """
        for round_number in range(1, self._schedule.rounds + 1):
            due = {group: self._due(group, round_number) for group in self._groups}
            progress = self._progress(round_number, sum(map(len, due.values())))
            for group, names in due.items():
                while names:
                    yield group.environment, self._process(group, names, progress)

    def _progress(self, round_number: int, steps: int) -> Iterator[float]:
        for left in reversed(range(steps)):
            yield (round_number - left / steps) / self._schedule.rounds

    def _due(self, group: _Group, round_number: int) -> list[str]:
        """The order is random, but core cases go first, before others can affect the process."""
        names = [name for name in self._groups[group] if name not in self._abandoned]
        random.shuffle(names)
        if group != self._main:  # Starting the process is their main cost, so they run together.
            return names if names and self._is_due(names, round_number) else []
        others = [n for n in names if n not in self._core and self._is_due([n], round_number)]
        return [name for name in names if name in self._core] + others

    def _is_due(self, names: Sequence[str], round_number: int) -> bool:
        samples = min(self._attempts[name] for name in names)
        spent = sum(self._spent[name] for name in names)
        share = len(names) / max(self._non_core_count, 1)
        return self._schedule.is_due(round_number, samples, spent, share)

    def _process(
        self, group: _Group, names: list[str], done: Iterator[float]
    ) -> Generator[Step, None, None]:
        """Consumes `names` until a case fails, which may leave the device in a bad state."""
        began = time.monotonic()
        try:
            process = group.benchmark.start(group.environment)
        except StreamgaugeError as error:
            if group == self._main:
                raise
            while names:
                self._abandoned.add(name := names.pop(0))
                row = error_row(name, f"its process did not start: {error}")
                yield Step(name, Reply({}, (row,), final=True), next(done))
            return
        with process:
            start_up = 0.0 if group == self._main else (time.monotonic() - began) / len(names)
            while names:
                name = names.pop(0)
                self._spent[name] += start_up
                reply = self._measure(group.benchmark, name)
                yield Step(name, reply, next(done))
                if reply.error is not None:
                    return

    def _measure(self, benchmark: Benchmark, name: str) -> Reply:
        usual = self._schedule.seconds_for(benchmark.cases[name])
        tail = benchmark.tail_seconds.get(name, 0.0)
        tail_samples = self._schedule.tail_samples_for(tail, filtered=self._filtered)
        seconds = max(usual, tail) if self._attempts[name] < tail_samples else usual
        began = time.monotonic()
        reply = benchmark.measure(name, seconds)
        # The extra time of a tail sample does not count against the budget.
        self._spent[name] += (time.monotonic() - began) * usual / seconds
        self._attempts[name] += 1
        self._failures[name] += reply.error is not None
        if reply.final or self._failures[name] > 1:  # Failures can be slow, so retry only once.
            self._abandoned.add(name)
        return reply
