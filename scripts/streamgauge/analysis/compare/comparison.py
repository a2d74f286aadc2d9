"""The outcome of `compare` or `duel`, and the findings that set their exit status."""

import re
import statistics
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from streamgauge.analysis.common_shift import CommonShift
from streamgauge.analysis.counts import CountChange, having
from streamgauge.analysis.metrics import TimeMetric
from streamgauge.analysis.statistics.summary import counted
from streamgauge.results.context import Context
from streamgauge.results.duel import Mode
from streamgauge.results.model import Counter, Result, Status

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
    "slow tail",
    "work changed",
]
_MISSING_EVIDENCE = ("removed", "skipped in new", "not comparable", "still fails")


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
    pairs: int | None = None  # The pairs that a duel measured for this case.
    spread: float | None = None  # The interquartile range of their log ratios.
    budget: int | None = None  # The seconds in which a duel of this case alone would decide it.
    description: str = ""
    label: str = ""  # The case's label. If the two sides differ, it is "BASE → NEW".

    @property
    def title(self) -> str:
        return f"{self.counter.name} of {self.name}" if self.counter else self.name

    @property
    def family(self) -> str:
        """The name without its arguments, its template arguments or its pytest parameters."""
        separators = r"\[" if ".py::" in self.name else r"[/<\[]"
        return re.split(separators, self.name)[0] or self.name

    @property
    def compared(self) -> bool:
        return self.verdict not in ("missing", "error")

    @property
    def is_undecided(self) -> bool:
        """Whether the row could hide a regression. A case that the base never measured cannot."""
        has_base = self.reason == "no longer fails" and self.base is not None
        return self.verdict == "inconclusive" or self.reason in _MISSING_EVIDENCE or has_base


@dataclass(frozen=True, slots=True)
class Side:
    label: str
    runs: int
    processes: int
    on_cpu: bool
    results: tuple[Result, ...] = field(default=(), repr=False)  # With the judged time in real_ns.

    @property
    def context(self) -> Context:
        """That of the first run. All runs of a side have the same device and driver."""
        return self.results[0].context if self.results else Context()

    @property
    def driver(self) -> str:
        """A plugin may record the version under a key of its own, such as `opencl_driver`."""
        context = self.context
        own = "" if context.backend == "cuda" else context.text(f"{context.backend}_driver")
        return context.driver_version or own

    @property
    def dates(self) -> list[datetime]:
        return sorted(run.context.date for run in self.results if run.context.date)

    def samples(self, row: Row) -> list[float]:
        """Every repetition of the row's time or counter, in increasing order."""
        cases = [run.cases[row.name] for run in self.results if row.name in run.cases]
        if not row.counter:
            return sorted(sample.real_ns for case in cases for sample in case.samples)
        values = [value for case in cases for value in counted(case, row.counter.name)]
        return sorted(map(abs, values) if row.counter.better == "zero" else values)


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
    budget: int | None = None  # The seconds that would decide all rows that have a budget.
    metric: TimeMetric = "real_time"
    required_counters: frozenset[str] = frozenset()
    damage: tuple[str, ...] = ()  # Why results are known to be missing from a side.
    rules_missing: bool = False  # The base has rule outcomes, and the new side has none.
    counts: tuple[CountChange, ...] = ()  # The exact counts from traces.
    common_shift: CommonShift | None = None
    duel_command: tuple[str, ...] = ()  # The words of a command that duels the two sides.
    flags: tuple[str, ...] = ()  # The flags with which `compare` judges in the same way.

    @property
    def is_duel(self) -> bool:
        return self.mode not in ("stored", "threshold")

    @property
    def geomean(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    @property
    def detectable(self) -> tuple[float, float] | None:
        """The smallest detectable slowdown in the median case and in the noisiest case."""
        sizes = [row.detectable for row in self.rows if row.detectable is not None]
        return (statistics.median(sizes), max(sizes)) if sizes else None

    def is_identical(self, row: Row) -> bool:
        """Whether both sides have the same samples, or always have the same value."""
        before, after = self.base.samples(row), self.new.samples(row)
        return row.compared and (before == after or len({*before, *after}) == 1)

    @property
    def required_rows(self) -> list[Row]:
        """The rows that an outcome of "no regression" covers."""
        counters = (
            r for r in self.counters if r.counter and r.counter.name in self.required_counters
        )
        return [*self.rows, *counters]

    @property
    def regressions(self) -> list[str]:
        found = [f"{row.name} is slower" for row in self.rows if row.verdict == "slower"]
        found += [f"{row.title} is worse" for row in self.counters if row.verdict == "slower"]
        found += having(self.counts, "worse")
        found += [f"{row.name} newly fails" for row in self.rows if row.reason == "newly fails"]
        return found + [f"rule {rule.id} newly fails" for rule in self.rules if rule.new == "fail"]

    @property
    def defects(self) -> list[str]:
        """The faults in the data that leave nothing for a gate to rely on."""
        compared = any(each.compared for each in self.rows + self.counts)
        return [*self.damage] if compared else [*self.damage, "no case could be compared"]

    @property
    def undecided_rows(self) -> list[Row]:
        return [row for row in self.required_rows if row.is_undecided]

    @property
    def undecided_rules(self) -> list[str]:
        lost = (rule for rule in self.rules if rule.base == "pass" and rule.new != "fail")
        found = [f"rule {rule.id} (no longer decided)" for rule in lost]
        return found + self.rules_missing * ["the new side has no rule outcomes"]

    @property
    def undecided(self) -> list[str]:
        shift = self.common_shift
        found = [str(shift)] if shift and shift.machine_changed else []
        found += [f"{row.title} ({row.reason or row.verdict})" for row in self.undecided_rows]
        return found + having(self.counts, "inconclusive") + self.undecided_rules

    def failures(self, *, on_inconclusive: bool = False) -> list[str]:
        """The findings that make --fail-on-regression or --fail-on-inconclusive fail."""
        return self.regressions + self.defects + on_inconclusive * self.undecided
