"""The numbers behind the questions that a report opens with."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.analysis.statistics.summary import Summary, counted, summarize
from streamgauge.results.model import Check, Result, Status

TOLERANCE = 0.05
ERROR_CASES = "timing/error_"
URGENCY: tuple[Status, ...] = ("fail", "inconclusive", "observed", "pass", "skip")


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule on several devices."""

    about: Check  # any one of `checks`, for the rule's name and description
    checks: Sequence[Check | None]

    @property
    def differs(self) -> bool:
        return len({check and check.status for check in self.checks}) > 1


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


def compared_rules(results: Sequence[Result]) -> list[Rule]:
    """Failures, then the rules on which the devices differ, then the rest; each by urgency."""
    outcomes = [{check.id: check for check in result.checks} for result in results]
    every = {name: check for found in outcomes for name, check in found.items()}
    rules = [
        Rule(any_one, [found.get(name) for found in outcomes]) for name, any_one in every.items()
    ]

    def order(rule: Rule) -> tuple[bool, bool, int]:
        urgency = min(URGENCY.index(check.status) for check in rule.checks if check)
        return urgency > 0, not rule.differs, urgency

    return sorted(rules, key=order)


def error_curves(result: Result) -> dict[str, ErrorCurve]:
    """By method: the word after `timing/error_`."""
    readings: dict[str, list[Reading]] = {}
    for name, case in result.cases.items():
        if not name.startswith(ERROR_CASES):
            continue
        work = summarize(counted(case, "work_ns"))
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
