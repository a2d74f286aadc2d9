"""How long a sample of a plain Google Benchmark program is, in both `run` and `backfill`."""

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass

from streamgauge.child import Environment
from streamgauge.measure.benchmark import Reply
from streamgauge.measure.duel_warm_up import REPETITIONS
from streamgauge.measure.one_shot import OneShotBenchmark

_USUAL_SECONDS = 0.002
_SLOW_PROCESS_SECONDS = 0.2  # A program that starts quickly stays below this on a busy machine too.


@dataclass(frozen=True, slots=True)
class Cost:
    """The fewest seconds that a case has needed so far, in any of the programs."""

    sample: float  # Includes the start of a process, if each sample needs one.
    iteration: float


def learn_cost(costs: dict[str, Cost], name: str, reply: Reply, took: float) -> None:
    """Updates `costs` with a sample that took `took` seconds."""
    if reply.error is None and "real_time" in reply.row:  # A skipped case has none.
        new = Cost(took, reply.real_ns / 1e9)
        old = costs.get(name, new)
        costs[name] = Cost(min(old.sample, new.sample), min(old.iteration, new.iteration))


def sample_length(cost: Cost | None, max_seconds: float) -> tuple[float, int]:
    """Returns the seconds of a sample, and the number of repetitions that share them."""
    if cost is None:
        return _USUAL_SECONDS, 1
    if cost.sample > _SLOW_PROCESS_SECONDS:
        # A longer sample adds little to a slow start, but each repetition may repeat a setup.
        return min(cost.sample / 10, max_seconds), 1
    # Other processes interrupt few of many short repetitions, so their median ignores them.
    fitting = _USUAL_SECONDS / max(cost.iteration, _USUAL_SECONDS / REPETITIONS)
    return _USUAL_SECONDS, max(round(fitting), 1)


class PacedBenchmark:
    """Implements `Benchmark`. The requested seconds are a maximum, and the cost sets the length."""

    def __init__(self, program: OneShotBenchmark) -> None:
        self._program = program
        self._costs: dict[str, Cost] = {}
        self.label, self.cases, self.context = program.label, program.cases, program.context
        self.tail_seconds = program.tail_seconds

    def start(self, environment: Environment) -> AbstractContextManager[None]:
        return self._program.start(environment)

    def stop(self) -> None:
        self._program.stop()

    def measure(self, name: str, seconds: float) -> Reply:
        began = time.monotonic()
        reply = self._program.measure(name, *sample_length(self._costs.get(name), seconds))
        learn_cost(self._costs, name, reply, time.monotonic() - began)
        return reply
