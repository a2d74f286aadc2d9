"""Finds the devices that are outliers among those of the same model, and in which cases."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from streamgauge.analysis.compare.changes import worst_outcomes
from streamgauge.analysis.statistics.intervals import RUN_TO_RUN_NOISE, Values
from streamgauge.analysis.statistics.reduced import (
    Direction,
    MetricKey,
    Quartiles,
    ReducedResult,
    median_times,
    setup,
    without_copies,
)
from streamgauge.analysis.statistics.steps import spread

MIN_DEVICES = 3  # If only two devices differ, either one could be the outlier.
ALPHA = 0.01  # The probability that noise alone makes any member of a group an outlier.

# A case is bimodal if more than this fraction of the runs show both speeds.
_BIMODAL_FRACTION = 0.15
# The weight of the group's typical spread in the spread of one case, in degrees of freedom.
_PRIOR_DEGREES = 8


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """One device of one node, with all of its runs."""

    node: str
    device: str
    gpu_uuid: str | None
    runs: Sequence[ReducedResult]
    times: Mapping[MetricKey, float]

    def quartiles(self, key: MetricKey) -> list[Quartiles]:
        return [run.quartiles[key] for run in self.runs if key in run.quartiles]

    def standard_error(self, key: MetricKey) -> float:
        errors = [each.standard_error for each in self.quartiles(key)]
        return math.hypot(*errors) / len(errors) if errors else 0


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

    @property
    def title(self) -> str:
        return self.key.title if self.key else self.name

    @property
    def is_bad(self) -> bool:
        return self.verdict not in ("faster", "better")


@dataclass(frozen=True, slots=True)
class Distribution:
    """The values of one time or counter across a group, as ratios to the median."""

    key: MetricKey
    typical: float
    ratios: Mapping[Member, float]
    tolerance: float  # A member with typical noise is an outlier beyond this ratio.


@dataclass(frozen=True, slots=True)
class Group:
    """The members that have the same device model and the same CPU model."""

    name: str
    members: Sequence[Member]
    distributions: Sequence[Distribution]
    findings: Sequence[Finding]  # Failures first, then by size in either direction.
    # For each member and context key, the member's value and the value of the majority.
    setup_differences: Mapping[Member, Mapping[str, tuple[str, str]]]
    shared_failures: Sequence[str]  # The cases and rules that fail on every member.

    @property
    def cases(self) -> int:
        """The number of cases that were compared."""
        return sum(not each.key.counter for each in self.distributions)

    @property
    def outliers(self) -> dict[Member, list[Finding]]:
        found: dict[Member, list[Finding]] = {}
        for finding in self.findings:
            found.setdefault(finding.member, []).append(finding)
        return found


@dataclass(frozen=True, slots=True)
class Fleet:
    groups: Sequence[Group]
    margin: float  # A fraction, not a percentage.
    warnings: Sequence[str]

    @property
    def regressions(self) -> list[str]:
        """The findings that make --fail-on-regression fail."""
        found = [
            f"{member.node} {member.device}".rstrip() + " is slower or fails"
            for group in self.groups
            for member, findings in group.outliers.items()
            if any(finding.is_bad for finding in findings)
        ]
        compared = any(group.distributions for group in self.groups)
        return found if compared else [*found, "no case could be compared"]


def find_outliers(
    runs: Sequence[ReducedResult], *, margin: float = 0.10, warnings: Sequence[str] = ()
) -> Fleet:
    runs, copies = without_copies(runs)
    warnings = [*warnings, *copies]
    if len(commits := {run.context.commit for run in runs}) > 1:
        warnings.append(
            f"the results come from {len(commits)} commits, so the code may explain a difference"
        )
    models: dict[str, dict[tuple[str, str], list[ReducedResult]]] = {}
    for run in runs:
        # Under Slurm, every task sees its GPU as cuda:0, so only the UUID identifies the GPU.
        device = run.context.gpu_uuid or run.context.device
        place = run.context.host_name or run.source, device
        models.setdefault(run.context.hardware, {}).setdefault(place, []).append(run)
    groups = [
        _group(model, [_member(node, own) for (node, _), own in sorted(places.items())], margin)
        for model, places in sorted(models.items())
    ]
    return Fleet(groups, margin, warnings)


def _member(node: str, runs: Sequence[ReducedResult]) -> Member:
    context = runs[0].context
    return Member(node, context.device, context.gpu_uuid or None, runs, median_times(runs))


def _group(name: str, members: Sequence[Member], margin: float) -> Group:
    keys = sorted({key for member in members for key in member.times})
    measured = {key: [member for member in members if member.times.get(key)] for key in keys}
    logs = {
        key: np.log([member.times[key] for member in own]).clip(-300, 300)
        for key, own in measured.items()
        if len(own) >= MIN_DEVICES
    }
    typical_spread = float(np.median([spread(values) for values in logs.values()] or [0]))
    alpha = ALPHA / max(sum(map(len, logs.values())), 1)

    distributions, findings = [], []
    for key, values in logs.items():
        centre = float(np.median(values))
        limits = np.maximum(
            _limits(key, measured[key], values, typical_spread, alpha), math.log1p(margin)
        )
        ratios = dict(zip(measured[key], np.exp(values - centre).tolist(), strict=True))
        typical, tolerance = math.exp(centre), math.exp(min(np.median(limits), 300))
        distributions.append(Distribution(key, typical, ratios, tolerance))
        beyond = np.flatnonzero(np.abs(values - centre) > limits)
        for i in beyond[~_is_second_mode(key, measured[key], centre, values[beyond])]:
            member = measured[key][i]
            sizes = member.times[key], typical, ratios[member]
            findings.append(Finding(member, key.name, key.verdict(ratios[member]), key, *sizes))
    findings.sort(key=lambda finding: -abs(math.log(finding.ratio or 1)))

    failures = [failure for member in members for failure in _failures(member)]
    failing = Counter((failure.name, failure.verdict) for failure in failures)
    everywhere = {what for what, count in failing.items() if count == len(members)}
    own = [failure for failure in failures if (failure.name, failure.verdict) not in everywhere]
    shared = sorted(name for name, _ in everywhere)
    return Group(name, members, distributions, own + findings, _setup_differences(members), shared)


def _limits(
    key: MetricKey, members: Sequence[Member], logs: Values, typical_spread: float, alpha: float
) -> Values:
    """Returns how far each member may be from the median before it is an outlier.

    A few members can agree closely by chance. So the observed spread is raised towards the spread
    of the group's other cases and of the members' own processes.
    """
    own = np.array([member.standard_error(key) for member in members])
    observed = spread(logs)
    prior = max(typical_spread, math.hypot(RUN_TO_RUN_NOISE, float(np.median(own))))
    degrees = (len(members) - 1) / 2  # The median absolute deviation is about half as efficient.
    blended = math.sqrt(
        (degrees * observed**2 + _PRIOR_DEGREES * prior**2) / (degrees + _PRIOR_DEGREES)
    )
    noise = np.maximum(max(observed, blended), own) * math.sqrt(1 + 1 / len(members))
    return np.asarray(stdtrit(degrees + _PRIOR_DEGREES, 1 - alpha / 2) * noise)


def _is_second_mode(
    key: MetricKey, members: Sequence[Member], centre: float, logs: Values
) -> NDArray[np.bool_]:
    """Returns, for each of `logs`, whether many runs have processes both there and at the median.

    Some cases have two speeds. By chance, all processes of one member can get the rarer speed.
    """
    quartiles = [each for member in members for each in member.quartiles(key)]
    lows, highs = (np.array([each[end] - centre for each in quartiles]) for end in (0, 1))
    near, far = (share * (logs[:, None] - centre) for share in (0.2, 0.8))
    both = (lows <= np.minimum(near, far)) & (highs >= np.maximum(near, far))
    return np.asarray(both.sum(axis=1) > _BIMODAL_FRACTION * len(quartiles))


def _failures(member: Member) -> Iterator[Finding]:
    errors = {name: error for run in member.runs for name, error in run.errors.items()}
    yield from (Finding(member, name, "error", detail=error) for name, error in errors.items())
    for check in worst_outcomes(run.checks for run in member.runs).values():
        if check.status == "fail":
            yield Finding(member, check.id, "rule fails", detail=check.detail)


def _setup_differences(members: Sequence[Member]) -> dict[Member, dict[str, tuple[str, str]]]:
    """Returns the settings in which each member differs from more than half of its group."""
    setups = {member: setup(member.runs) for member in members}
    uses = Counter(fact for facts in setups.values() for fact in facts.items())
    usual = {key: value for (key, value), count in uses.items() if 2 * count > len(members)}
    return {
        member: {k: (v, usual[k]) for k, v in facts.items() if usual.get(k, v) != v}
        for member, facts in setups.items()
    }
