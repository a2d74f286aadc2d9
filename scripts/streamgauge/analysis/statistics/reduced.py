"""Reduces a result to one value per metric, so that `track` and `fleet` can hold thousands."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from streamgauge.analysis.metrics import DEFAULT, Selection
from streamgauge.analysis.statistics.intervals import Values, typical
from streamgauge.analysis.statistics.slow_samples import SLOW, SlowSamples
from streamgauge.analysis.statistics.summary import counted
from streamgauge.errors import StreamgaugeError
from streamgauge.results.context import SETUP_KEYS
from streamgauge.results.model import Case, Result
from streamgauge.results.revisions import FIRST, Revisions

# A time is slower or faster. A counter is worse or better.
Direction = Literal["slower", "faster", "worse", "better"]


class MetricKey(NamedTuple):
    """Identifies the time of a case, or one of its counters, at one revision of the case."""

    name: str
    revision: int  # If the file records none, it is 1 until `with_revisions` has decided.
    counter: str = ""
    unit: str = "ns"
    higher_is_better: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} {self.counter}" if self.counter else self.name

    def is_worse(self, ratio: float) -> bool:
        return (ratio > 1) != self.higher_is_better

    def verdict(self, ratio: float) -> Direction:
        if self.counter:
            return "worse" if self.is_worse(ratio) else "better"
        return "slower" if ratio > 1 else "faster"


class Quartiles(NamedTuple):
    """The logarithms of the lower and upper quartile of a metric, over the processes of a run."""

    low: float
    high: float
    processes: int
    # The next process outside each quartile. Among a few processes, only these show a rare speed.
    below: float
    above: float

    @classmethod
    def of(cls, ordered: Sequence[float]) -> "Quartiles":
        inner = len(ordered) // 4
        outer = max(inner - 1, 0)
        low, high = math.log(ordered[inner]), math.log(ordered[-1 - inner])
        return cls(low, high, len(ordered), math.log(ordered[outer]), math.log(ordered[-1 - outer]))

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / math.sqrt(self.processes)


@dataclass(frozen=True, slots=True)
class ReducedResult(Result):
    """A result whose samples are replaced by statistics. `cases` keeps failures and counts."""

    # The typical value of each time and each counter, in the unit of its key.
    times: Mapping[MetricKey, float] = field(default_factory=dict)
    # Only a metric that several processes measured has quartiles.
    quartiles: Mapping[MetricKey, Quartiles] = field(default_factory=dict)
    # The cases in which some samples took much longer than the typical time.
    slow_samples: Mapping[str, SlowSamples] = field(default_factory=dict)
    without_revision: frozenset[str] = frozenset()  # The cases for which the file records none.
    # For a paired run, one row for each entry of `times`, with its value in each round or NaN.
    rounds: Values = field(default_factory=lambda: np.empty((0, 0)), compare=False)

    @property
    def errors(self) -> dict[str, str]:
        """The first error message of each failed case."""
        return {name: case.errors[0] for name, case in self.cases.items() if case.errors}


def reduce_result(result: Result, selection: Selection = DEFAULT) -> ReducedResult:
    """The typical value of each metric is the same one that `compare` uses."""
    counted_cases = {name: replace(result.cases[name], samples=()) for name in result.counts}
    result = selection.apply(result)
    times, quartiles, slow_samples = {}, {}, {}
    for case in result.cases.values():
        for key, values in _metrics(case):
            several = result.sample_is_process and len(values) > 1
            times[key] = typical([np.array(values)]) if several else statistics.median(values)
            if several and values[0] > 0:
                quartiles[key] = Quartiles.of(values)
            if not key.counter and values[-1] > SLOW * times[key] > 0:
                slow_samples[case.name] = SlowSamples.of(values, times[key])
    return ReducedResult(
        result.source,
        result.context,
        {name: replace(c, samples=()) for name, c in result.cases.items() if c.errors}
        | counted_cases,
        tuple(replace(check, description="") for check in result.checks),
        processes=result.processes,
        times=times,
        quartiles=quartiles,
        slow_samples=slow_samples,
        without_revision=frozenset(n for n, case in result.cases.items() if case.revision is None),
        rounds=_rounds(result, [*times] if result.context.window else []),
    )


def _rounds(result: Result, keys: Sequence[MetricKey]) -> Values:
    samples = [result.cases[key.name].samples for key in keys]
    rounds = np.full((len(keys), max(map(len, samples), default=0)), np.nan)
    for row, key, each in zip(rounds, keys, samples, strict=True):
        row[: len(each)] = [
            sample.counters.get(key.counter, np.nan) if key.counter else sample.real_ns
            for sample in each
        ]
    return rounds


def with_revisions(runs: Sequence[ReducedResult]) -> list[ReducedResult]:
    """Gives each case without a recorded revision the one that `compare` would assume."""
    if not any(run.without_revision for run in runs):
        return list(runs)
    known = Revisions(
        (run.context.build, key.name, key.revision)
        for run in runs
        for key in run.times
        if key.name not in run.without_revision
    )

    def filled(run: ReducedResult) -> ReducedResult:
        if not (names := run.without_revision & known.revised):
            return run
        keys = {
            key: key._replace(revision=known.assumed(run.context.build, key.name))
            for key in run.times
            if key.name in names
        }
        times = {keys.get(key, key): value for key, value in run.times.items()}
        quartiles = {keys.get(key, key): value for key, value in run.quartiles.items()}
        return replace(run, times=times, quartiles=quartiles)

    return list(map(filled, runs))


def require_counters(selection: Selection, runs: Sequence[ReducedResult]) -> None:
    """Raises StreamgaugeError if a counter that the user named cannot be judged in any run."""
    for name, better in selection.directions.items():
        if better == "zero":
            raise StreamgaugeError(
                f"--counter {name}=zero works only with compare and duel; use lower or higher"
            )
    if selection.directions:
        selection.require_counters({key.counter for run in runs for key in run.times})


def without_copies(runs: Sequence[ReducedResult]) -> tuple[list[ReducedResult], list[str]]:
    """Returns the distinct runs, with their revisions filled in, and a warning for each copy.

    A copy would look like a run that agrees exactly.
    """
    originals: dict[object, ReducedResult] = {}
    warnings = []
    for run in with_revisions(runs):
        content = (
            run.context.origin,
            hash(frozenset((*run.times.items(), *run.counts.items()))),
            run.checks,
        )
        if (original := originals.setdefault(content, run)) is not run:
            warnings.append(f"{run.source} is a copy of {original.source}, so it is counted once")
    return list(originals.values()), warnings


def median_times(runs: Sequence[ReducedResult]) -> Mapping[MetricKey, float]:
    """Returns the median of each metric over the runs that measured it."""
    if len(runs) == 1:
        return runs[0].times
    keys = dict.fromkeys(key for run in runs for key in run.times)
    return {key: statistics.median(r.times[key] for r in runs if key in r.times) for key in keys}


def slow_share(runs: Sequence[ReducedResult], name: str) -> float:
    """Returns the mean share of a case's samples that were slow."""
    return sum(run.slow_samples[name].share for run in runs if name in run.slow_samples) / len(runs)


def sample_count(runs: Sequence[ReducedResult], name: str) -> int:
    """Returns the number of a case's samples in the runs in which any of them was slow."""
    return sum(run.slow_samples[name].total for run in runs if name in run.slow_samples)


def setup(runs: Sequence[Result]) -> dict[str, str]:
    """Returns the machine and tool settings. Where the runs disagree, it lists every value."""
    values = {key: {run.context.text(key) for run in runs} - {""} for key in SETUP_KEYS}
    return {key: " and ".join(sorted(found)) for key, found in values.items() if found}


def _metrics(case: Case) -> Iterator[tuple[MetricKey, list[float]]]:
    """Yields the sorted values of the time, and of each counter that a ratio can judge."""
    if not case.samples:
        return
    revision = FIRST if case.revision is None else case.revision
    yield MetricKey(case.name, revision), sorted(sample.real_ns for sample in case.samples)
    for counter in case.counters:
        if counter.better in ("lower", "higher"):
            values = sorted(counted(case, counter.name))
            if values and values[0] >= 0:
                higher = counter.better == "higher"
                yield MetricKey(case.name, revision, counter.name, counter.unit, higher), values
