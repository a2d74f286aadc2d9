"""The outcome of `compare` or `duel`, and the findings that set their exit status."""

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
    verdict: Verdict  # For a counter, "slower" means worse and "faster" means better.
    base: float | None = None
    new: float | None = None
    ratio: float | None = None  # New divided by base. `low` and `high` are its confidence interval.
    low: float | None = None
    high: float | None = None
    # The smallest slowdown, as a fraction, that would be detected 90% of the time.
    detectable: float | None = None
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
    """A context key whose value differs. The value is None if that side does not record it."""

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
    margin: float  # A fraction, not a percentage.
    rows: tuple[Row, ...]  # Largest ratio first.
    counters: tuple[Row, ...] = ()
    differences: tuple[Difference, ...] = ()
    rules: tuple[RuleChange, ...] = ()
    warnings: tuple[str, ...] = ()
    seconds: float | None = None  # The duration of a duel.

    @property
    def geomean(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def detectable(self) -> tuple[float, float] | None:
        """The smallest detectable slowdown in the median case and in the noisiest case."""
        sizes = [row.detectable for row in self.rows if row.detectable is not None]
        return (statistics.median(sizes), max(sizes)) if sizes else None

    @property
    def regressions(self) -> list[str]:
        """The findings that make --fail-on-regression fail."""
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
        """The additional findings that make --fail-on-inconclusive fail."""
        reasons = ("removed", "skipped in new", "not comparable", "still fails")
        found = [
            f"{row.name}: {row.reason or row.verdict}"
            for row in self.rows
            if row.verdict == "inconclusive" or row.reason in reasons
        ]
        return found + [
            f"rule {rule.id}: no longer decided"
            for rule in self.rules
            if rule.base == "pass" and rule.new != "fail"
        ]
