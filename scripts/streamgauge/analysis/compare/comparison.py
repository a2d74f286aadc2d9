"""The outcome of comparing two sides, live or stored, and whether it passes a gate."""

import statistics
from dataclasses import dataclass
from typing import Literal

from streamgauge.results.duel import Mode
from streamgauge.results.model import Counter, Status

Verdict = Literal["slower", "faster", "same", "inconclusive", "missing", "error"]
Reason = Literal[
    "added",
    "removed",
    "skipped in base",
    "skipped in new",
    "skipped in both",
    "not comparable",
    "newly fails",
    "still fails",
    "no longer fails",
    "too few processes",
    "zero or negative",
]


@dataclass(frozen=True, slots=True)
class Row:
    """The time of one case in nanoseconds, or one of its counters."""

    name: str
    verdict: Verdict  # of a counter, "slower" means worse and "faster" better
    base: float | None = None
    new: float | None = None
    ratio: float | None = None  # new over base
    low: float | None = None
    high: float | None = None
    detectable: float | None = None  # the slowdown, as a fraction, that would be caught 9 in 10
    reason: Reason | None = None
    detail: str = ""
    counter: Counter | None = None

    @property
    def compared(self) -> bool:
        return self.verdict not in ("missing", "error")


@dataclass(frozen=True, slots=True)
class Side:
    label: str
    runs: int
    processes: int
    on_cpu: bool


@dataclass(frozen=True, slots=True)
class Difference:
    """A fact about the machine or the build; None where a side does not record it."""

    key: str
    base: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class RuleChange:
    id: str
    base: Status | None
    new: Status | None
    detail: str


@dataclass(frozen=True, slots=True)
class Comparison:
    base: Side
    new: Side
    mode: Mode | Literal["stored", "threshold"]
    margin: float  # a fraction
    rows: tuple[Row, ...]  # largest ratio first
    counters: tuple[Row, ...] = ()
    differences: tuple[Difference, ...] = ()
    rules: tuple[RuleChange, ...] = ()
    warnings: tuple[str, ...] = ()
    seconds: float | None = None  # that a duel took

    @property
    def geomean(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def detectable(self) -> tuple[float, float] | None:
        """The smallest slowdown that could be caught in the median case, and in the noisiest."""
        sizes = [row.detectable for row in self.rows if row.detectable is not None]
        return (statistics.median(sizes), max(sizes)) if sizes else None

    @property
    def regressions(self) -> list[str]:
        """All that fails --fail-on-regression."""
        found = [f"{row.name} is slower" for row in self.rows if row.verdict == "slower"]
        found += [
            f"{row.counter.name} of {row.name} is worse"
            for row in self.counters
            if row.counter and row.verdict == "slower"
        ]
        found += [f"{row.name} newly fails" for row in self.rows if row.reason == "newly fails"]
        found += [f"rule {rule.id} newly fails" for rule in self.rules if rule.new == "fail"]
        if not any(row.compared for row in self.rows):
            found.append("no case could be compared")
        return found

    @property
    def undecided(self) -> list[str]:
        """What --fail-on-inconclusive fails on besides."""
        undecided = ("removed", "skipped in new", "not comparable", "still fails")
        found = [
            f"{row.name}: {row.reason or row.verdict}"
            for row in self.rows
            if row.verdict == "inconclusive" or row.reason in undecided
        ]
        return found + [
            f"rule {rule.id}: no longer decided"
            for rule in self.rules
            if rule.base == "pass" and rule.new != "fail"
        ]
