"""Finds the single devices that differ from the others, in a metric or by a failure."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from streamgauge.analysis.compare.changes import worst_outcomes
from streamgauge.analysis.fleet import evidence
from streamgauge.analysis.fleet.evidence import ALPHA, Contrasts
from streamgauge.analysis.fleet.measurements import Measurements
from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.statistics.reduced import Direction, MetricKey

# A value that is further from the median, in standard deviations, is not a sample of the noise.
_MAX_NOISE = 4


@dataclass(frozen=True, slots=True)
class Finding:
    """One way in which a member differs from its group."""

    member: Member
    name: str  # The name of a case or a rule.
    verdict: Direction | Literal["error", "rule fails"]
    key: MetricKey | None = None
    value: float | None = None
    typical: float | None = None
    ratio: float | None = None
    detail: str = ""

    @classmethod
    def of(cls, member: Member, key: MetricKey, typical: float) -> "Finding":
        value = member.times[key]
        ratio = math.exp(min(max(math.log(value) - math.log(typical), -600), 600))
        return cls(member, key.name, key.verdict(ratio), key, value, typical, ratio)

    @property
    def title(self) -> str:
        return self.key.title if self.key else self.name

    @property
    def is_bad(self) -> bool:
        return self.verdict not in ("faster", "better")


def find_outliers(data: Measurements, margin: float) -> list[Finding]:
    """The largest finding comes first."""
    contrasts = _against_the_others(data)
    surprises = contrasts.surprise()
    choices = math.log(2 * len(data.members))
    needed = evidence.needed_surprise(data, choices, ALPHA / 2)
    large = np.abs(data.deviations) > math.log1p(margin)
    proven = large & (surprises > needed)
    findings = []
    for i in np.flatnonzero(proven.any(axis=1)).tolist():
        deviations, overall = data.deviations[i, :-1], data.deviations[i, -1]
        columns = proven[i, :-1].copy()
        for j in np.flatnonzero(columns).tolist():
            columns[j] = not evidence.is_second_mode(data, j, 0, deviations[j], 1)
        suspect = np.arange(len(data.members)) == i
        if proven[i, -1]:
            columns |= large[i, :-1] & (deviations * overall > 0) & (surprises[i, :-1] > 0)
        elif not columns.any() or evidence.could_be_spikes(
            data, suspect, np.where(columns, deviations, 0), choices
        ):
            continue
        findings += [
            Finding.of(data.members[i], data.keys[j], data.value(j, data.centres[j]))
            for j in np.flatnonzero(columns).tolist()
        ]
    return sorted(findings, key=lambda finding: -abs(math.log(finding.ratio or 1)))


def _against_the_others(data: Measurements) -> Contrasts:
    """Compares each device with all others that are not far off themselves."""
    usual = np.abs(data.deviations) <= _MAX_NOISE * data.robust_noise
    values = np.where(usual, data.deviations, 0)
    others = usual.sum(axis=0) - usual
    means = (values.sum(axis=0) - values) / np.maximum(others, 1)
    squares = np.maximum((values**2).sum(axis=0) - values**2 - others * means**2, 0)
    alone = np.isfinite(data.deviations).astype(float)
    found = Contrasts.of(data, data.deviations - means, squares, alone, others)
    own = np.pad(data.errors, ((0, 0), (0, 1)))
    return Contrasts(found.shifts, np.maximum(found.errors, own), found.degrees)


def find_failures(members: Sequence[Member]) -> tuple[list[Finding], list[str]]:
    """Returns the failures that only some members have, and the names of those that all have."""
    failures = [failure for member in members for failure in _failures(member)]
    counts = Counter((failure.name, failure.verdict) for failure in failures)
    own = [each for each in failures if counts[each.name, each.verdict] < len(members)]
    return own, sorted(name for (name, _), count in counts.items() if count == len(members))


def _failures(member: Member) -> Iterator[Finding]:
    errors = {name: error for run in member.runs for name, error in run.errors.items()}
    yield from (Finding(member, name, "error", detail=error) for name, error in errors.items())
    for check in worst_outcomes(run.checks for run in member.runs).values():
        if check.status == "fail":
            yield Finding(member, check.id, "rule fails", detail=check.detail)
