"""The numbers behind the questions that a report opens with."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from streamgauge.analysis.summary import Summary, counter, summarize
from streamgauge.results.model import Result, Status

TOLERANCE = 0.05
ERROR_CASES = "timing/error_"


@dataclass(frozen=True, slots=True)
class Extra:
    """What one case costs beyond another."""

    base: Summary
    other: Summary

    @property
    def ns(self) -> float:
        return self.other.median - self.base.median

    @property
    def is_clear(self) -> bool:
        """Whether the difference stands out from the variation between samples."""
        return not self.base.overlaps(self.other)


@dataclass(frozen=True, slots=True)
class Reading:
    """How far a timer is off, in either direction, as a fraction of the work that it timed."""

    case: str
    work_ns: float
    error: Summary


@dataclass(frozen=True, slots=True)
class ErrorCurve:
    """One way of timing, tried on ever longer work."""

    readings: tuple[Reading, ...]

    @property
    def shortest(self) -> Reading | None:
        """The length from which on every median error is within the tolerance."""
        found = None
        for reading in reversed(self.readings):
            if reading.error.median > TOLERANCE:
                break
            found = reading
        return found


def tally(result: Result) -> dict[str, Counter[Status]]:
    """How many rules had each outcome, for the device and for our runtime apart."""
    return {
        subject: counts
        for subject in ("device", "runtime")
        if (counts := Counter(check.status for check in result.checks if check.subject == subject))
    }


def extra(times: Mapping[str, Summary], base: str, other: str) -> Extra | None:
    return Extra(times[base], times[other]) if base in times and other in times else None


def error_curves(result: Result) -> dict[str, ErrorCurve]:
    """By method: the word after `timing/error_`."""
    readings: dict[str, list[Reading]] = {}
    for name, case in result.cases.items():
        if not name.startswith(ERROR_CASES):
            continue
        work = counter(case, "work_ns")
        error = summarize(
            abs(sample.counters["error_ns"]) / sample.counters["work_ns"]
            for sample in case.samples
            if "error_ns" in sample.counters and sample.counters.get("work_ns", 0) > 0
        )
        if work and error:
            method = name.removeprefix(ERROR_CASES).partition("/")[0]
            readings.setdefault(method, []).append(Reading(name, work.median, error))
    return {
        method: ErrorCurve(tuple(sorted(found, key=lambda reading: reading.work_ns)))
        for method, found in readings.items()
    }
