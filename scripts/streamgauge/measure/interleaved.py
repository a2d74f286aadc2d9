"""Measures several programs in shared rounds, so that machine conditions affect all alike.

A round takes one sample of every case from every program, in a random order. A failed sample is
repeated at once or ends its case, so the Nth sample of a case always belongs to the Nth round.
"""

import contextlib
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import Reply, environment_of
from streamgauge.measure.recording import Recording
from streamgauge.measure.rows import error_row
from streamgauge.measure.sample_length import Cost, learn_cost

T = TypeVar("T")

# The time for one program, within which rounds beyond the minimum are added.
_SECONDS_PER_CASE, _MIN_SECONDS, _MAX_SECONDS = 0.3, 1.5, 20.0


@dataclass(frozen=True, slots=True)
class RoundLimits:
    least: int
    most: int


DEFAULT_ROUNDS = RoundLimits(5, 40)
QUICK_ROUNDS = RoundLimits(3, 3)


class Interleaved:
    """`on_error` is called with the recording, the case and the message of each failed sample."""

    def __init__(
        self, recordings: Sequence[Recording], on_error: Callable[[Recording, str, str], None]
    ) -> None:
        self.failures: dict[Recording, StreamgaugeError] = {}  # The programs that stopped starting.
        self._on_error = on_error
        self._active = {
            each: {name: case for name, case in each.benchmark.cases.items() if case.skip is None}
            for each in recordings
        }
        self._failed_once: set[tuple[Recording, str]] = set()
        self._costs: dict[str, Cost] = {}

    def rounds(self, limits: RoundLimits) -> Iterator[tuple[int, int]]:
        """After each round, yields how many are done and how many are expected in all."""
        budget = sum(
            min(max(_SECONDS_PER_CASE * len(cases), _MIN_SECONDS), _MAX_SECONDS)
            for cases in self._active.values()
        )
        began, done, expected = time.monotonic(), 0, limits.least
        while done < expected and any(self._active.values()):
            self._round()
            done += 1
            affordable = int(budget * done / (time.monotonic() - began))
            expected = min(max(affordable, limits.least, done), limits.most)
            yield done, expected

    def _round(self) -> None:
        cases = [(name, case) for active in self._active.values() for name, case in active.items()]
        # Core cases go first, before others can affect the process.
        core = {name for name, case in cases if case.core}
        names = sorted(_shuffled({name for name, _ in cases}), key=lambda name: name not in core)
        costs = dict(self._costs)  # The samples of one round must have the same length.
        for environment in sorted({environment_of(case) for _, case in cases}):
            # Two live processes make a GPU switch contexts, so there they run one after another.
            if any(each.holds_gpu for each in self._active):
                groups = [[each] for each in _shuffled(self._active)]
            else:
                groups = [list(self._active)]
            for group in groups:
                with contextlib.ExitStack() as processes:
                    due = {each: self._start(each, environment, processes) for each in group}
                    for name in names:
                        for each in _shuffled(group):
                            if name in due[each]:
                                self._sample(each, name, costs.get(name))

    def _start(
        self, recording: Recording, environment: Environment, processes: contextlib.ExitStack
    ) -> set[str]:
        """Returns the cases that the new process can measure."""
        active = self._active[recording]
        names = {name for name, case in active.items() if environment_of(case) == environment}
        try:
            if names:
                processes.enter_context(recording.start(environment))
        except StreamgaugeError as error:
            self._did_not_start(recording, environment, error)
        return names

    def _did_not_start(
        self, recording: Recording, environment: Environment, error: StreamgaugeError
    ) -> None:
        """A special environment fails only the cases that need it."""
        active = self._active[recording]
        if not environment:
            self.failures[recording] = error
            active.clear()
        for name in [name for name, case in active.items() if environment_of(case) == environment]:
            row = error_row(name, f"its process did not start: {error}")
            self._record(recording, name, Reply({}, (row,), final=True))

    def _sample(self, recording: Recording, name: str, cost: Cost | None) -> None:
        active = self._active[recording]
        while name in active:
            began = time.monotonic()
            try:
                reply = recording.measure(name, cost)
            except StreamgaugeError as error:
                self._did_not_start(recording, environment_of(active[name]), error)
                return
            learn_cost(self._costs, name, reply, time.monotonic() - began)
            self._record(recording, name, reply)
            if reply.error is None:
                return
            recording.benchmark.stop()  # The failure may have left the device in a bad state.

    def _record(self, recording: Recording, name: str, reply: Reply) -> None:
        recording.add(name, reply)
        is_last = reply.final
        if reply.error is not None:
            self._on_error(recording, name, reply.error)
            is_last |= (recording, name) in self._failed_once  # Failures can be slow.
            self._failed_once.add((recording, name))
        if is_last:
            del self._active[recording][name]


def _shuffled(items: Iterable[T]) -> list[T]:
    shuffled = list(items)
    random.shuffle(shuffled)
    return shuffled
