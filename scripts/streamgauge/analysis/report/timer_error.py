"""Computes the error of a timing method from readings of work whose true duration is known."""

from collections.abc import Iterable
from dataclasses import dataclass

from streamgauge.analysis.statistics.summary import Summary, counted, summarize
from streamgauge.results.model import Case

TOLERANCE = 0.05


@dataclass(frozen=True, slots=True)
class Reading:
    """The absolute error of a timing method, as a fraction of the duration of the work."""

    case: str
    work_ns: float
    error: Summary


@dataclass(frozen=True, slots=True)
class ErrorCurve:
    """The readings of one timing method, from the shortest work to the longest."""

    readings: tuple[Reading, ...]

    @property
    def accurate(self) -> tuple[Reading, ...]:
        """The readings whose median error is within the tolerance."""
        return tuple(reading for reading in self.readings if reading.error.median <= TOLERANCE)

    @property
    def shortest(self) -> Reading | None:
        """The shortest work that is timed within the tolerance, if all longer work is too."""
        found = None
        for reading in reversed(self.readings):
            if reading.error.median > TOLERANCE:
                break
            found = reading
        return found


def error_curve(cases: Iterable[Case]) -> ErrorCurve | None:
    """Builds a curve from the counters `work_ns` and `error_ns`, if any case has them."""
    readings = []
    for case in cases:
        work = summarize(counted(case, "work_ns"))
        error = summarize(
            (
                abs(sample.counters["error_ns"]) / sample.counters["work_ns"]
                for sample in case.samples
                if "error_ns" in sample.counters and sample.counters.get("work_ns", 0) > 0
            ),
            unit="",
        )
        if work and error:
            readings.append(Reading(case.name, work.median, error))
    readings.sort(key=lambda reading: reading.work_ns)
    return ErrorCurve(tuple(readings)) if readings else None
