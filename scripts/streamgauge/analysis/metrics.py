"""Chooses what a command judges: one of the two times of each case, and some of its counters."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from streamgauge.errors import StreamgaugeError
from streamgauge.results.model import Better, Case, Counter, Result, Sample

TimeMetric = Literal["real_time", "cpu_time"]

# Google Benchmark reports these for `SetItemsProcessed` and `SetBytesProcessed`.
RATE_COUNTERS = (
    Counter("items_per_second", "items/s", "higher"),
    Counter("bytes_per_second", "bytes/s", "higher"),
)


@dataclass(frozen=True, slots=True)
class Selection:
    """The choice that `--metric` and `--counter` express."""

    time: TimeMetric = "real_time"
    # For each counter. It overrides what the files declare.
    directions: Mapping[str, Better] = field(default_factory=dict)

    def apply(self, result: Result) -> Result:
        """Returns the result with the chosen time in `real_ns`, and only the counters to judge.

        A sample that lacks the chosen time becomes an error of its case. A case with an exact count
        is left out, because its time is not judged.
        """
        cases = {name: self._case(case) for name, case in result.cases.items() if not case.count}
        return replace(result, cases=cases)

    def counters(self, case: Case) -> tuple[Counter, ...]:
        """Returns the counters that the case reports and that have a better direction."""
        known = {counter.name: counter for counter in (*RATE_COUNTERS, *case.counters)}
        for name, better in self.directions.items():
            known[name] = Counter(name, known[name].unit if name in known else "", better)
        reported = {name for sample in case.samples for name in sample.counters}
        return tuple(c for c in known.values() if c.better != "neither" and c.name in reported)

    @property
    def required_counters(self) -> frozenset[str]:
        """The counters that must be decided, like a time. A declared one only must not be worse."""
        return frozenset(self.directions) | {counter.name for counter in RATE_COUNTERS}

    def warnings(self, results: Iterable[Result]) -> list[str]:
        ours = (run.context.device and not run.context.measured_with for run in results)
        if self.time == "cpu_time" and any(ours):
            return ["the cpu_time of a streamgauge case includes its untimed setup"]
        return []

    def require_counters(self, reported: Collection[str]) -> None:
        """Raises StreamgaugeError if a counter that the user named is not in `reported`."""
        for name, better in self.directions.items():
            if better != "neither" and name not in reported:
                raise StreamgaugeError(f"no case reports a counter {name!r}; check its spelling")

    def _case(self, case: Case) -> Case:
        if (counters := self.counters(case)) != case.counters:
            case = replace(case, counters=counters)
        if self.time == "real_time":
            return case
        samples = tuple(
            Sample(sample.cpu_ns, sample.cpu_ns, sample.counters)
            for sample in case.samples
            if sample.cpu_ns is not None and sample.cpu_ns >= 0
        )
        missing = ("it has no valid cpu_time",) * (len(case.samples) - len(samples))
        return replace(case, samples=samples, errors=case.errors + missing)


def with_rates(case: Case) -> Case:
    """Declares the standard rates that the case reports, which Google Benchmark does not do."""
    reported = {name for sample in case.samples for name in sample.counters}
    declared = tuple(filter(is_independent, case.counters))
    rates = tuple(rate for rate in RATE_COUNTERS if rate.name in reported)
    return replace(case, counters=declared + rates) if rates else case


def is_independent(counter: Counter) -> bool:
    """A standard rate is computed from a time of its case, so it is not a separate measurement."""
    return all(counter.name != rate.name for rate in RATE_COUNTERS)


DEFAULT = Selection()
