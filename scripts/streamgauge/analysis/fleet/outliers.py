"""Which nodes or GPUs differ from their like, and in which cases."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from streamgauge.analysis.compare.changes import worst_outcomes
from streamgauge.analysis.reduced import (
    Direction,
    MetricKey,
    Quartiles,
    ReducedResult,
    hardware,
    median_times,
    setup,
    without_copies,
)
from streamgauge.analysis.statistics.intervals import RUN_TO_RUN_NOISE, Values
from streamgauge.analysis.statistics.steps import spread

MIN_DEVICES = 3  # of two that differ, either could be the odd one
ALPHA = 0.01  # the chance that plain noise names any member of a group

_MANY = 0.15  # of the members
_PRIOR = 8  # how many members' worth of say the group's usual spread has in that of one case


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """One device of one node. Its runs are samples of it."""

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
    member: Member
    name: str  # of a case or a rule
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
    """One case's time or counter across a group."""

    key: MetricKey
    typical: float
    ratios: Mapping[Member, float]
    tolerance: float  # the ratio beyond which a member of usual noise is named


@dataclass(frozen=True, slots=True)
class Group:
    """One device model on one CPU model."""

    name: str
    members: Sequence[Member]
    distributions: Sequence[Distribution]
    findings: Sequence[Finding]  # failures first, then the largest ratio either way
    setup_differences: Mapping[
        Member, Mapping[str, tuple[str, str]]
    ]  # a fact: its own, and the usual
    shared_failures: Sequence[str]

    @property
    def cases(self) -> int:
        """How many were compared."""
        return sum(not norm.key.counter for norm in self.distributions)

    @property
    def outliers(self) -> dict[Member, list[Finding]]:
        found: dict[Member, list[Finding]] = {}
        for finding in self.findings:
            found.setdefault(finding.member, []).append(finding)
        return found


@dataclass(frozen=True, slots=True)
class Fleet:
    groups: Sequence[Group]
    margin: float  # a fraction
    warnings: Sequence[str]

    @property
    def regressions(self) -> list[str]:
        """All that fails --fail-on-regression."""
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
        warnings.append(f"the results come from {len(commits)} commits, so the code differs too")
    models: dict[str, dict[tuple[str, str], list[ReducedResult]]] = {}
    for run in runs:
        # Under Slurm each task calls its own GPU cuda:0, so only the UUID tells them apart.
        device = run.context.gpu_uuid or run.context.device
        place = run.context.host_name or run.source, device
        models.setdefault(hardware(run.context), {}).setdefault(place, []).append(run)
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
    having = {key: [member for member in members if member.times.get(key)] for key in keys}
    logs = {
        key: np.log([member.times[key] for member in own]).clip(-300, 300)
        for key, own in having.items()
        if len(own) >= MIN_DEVICES
    }
    usual = float(np.median([spread(values) for values in logs.values()] or [0]))
    alpha = ALPHA / max(sum(map(len, logs.values())), 1)

    distributions, findings = [], []
    for key, values in logs.items():
        centre = float(np.median(values))
        limits = np.maximum(_limits(key, having[key], values, usual, alpha), math.log1p(margin))
        ratios = dict(zip(having[key], np.exp(values - centre).tolist(), strict=True))
        norm = Distribution(key, math.exp(centre), ratios, math.exp(min(np.median(limits), 300)))
        distributions.append(norm)
        beyond = np.flatnonzero(np.abs(values - centre) > limits)
        for i in beyond[~_by_luck(key, having[key], centre, values[beyond])]:
            member = having[key][i]
            sizes = member.times[key], norm.typical, ratios[member]
            findings.append(Finding(member, key.name, key.verdict(ratios[member]), key, *sizes))
    findings.sort(key=lambda finding: -abs(math.log(finding.ratio or 1)))

    failures = [failure for member in members for failure in _failures(member)]
    failing = Counter((failure.name, failure.verdict) for failure in failures)
    everywhere = {what for what, count in failing.items() if count == len(members)}
    own = [failure for failure in failures if (failure.name, failure.verdict) not in everywhere]
    shared = sorted(name for name, _ in everywhere)
    return Group(name, members, distributions, own + findings, _oddities(members), shared)


def _limits(
    key: MetricKey, members: Sequence[Member], logs: Values, usual: float, alpha: float
) -> Values:
    """How far from the median each member may lie. A few members can agree by luck, so their
    spread is raised towards what the group's other cases and their own processes suggest."""
    own = np.array([member.standard_error(key) for member in members])
    seen, prior = spread(logs), max(usual, math.hypot(RUN_TO_RUN_NOISE, float(np.median(own))))
    degrees = (len(members) - 1) / 2  # the median deviation uses about half of what they tell
    blended = math.sqrt((degrees * seen**2 + _PRIOR * prior**2) / (degrees + _PRIOR))
    noise = np.maximum(max(seen, blended), own) * math.sqrt(1 + 1 / len(members))
    return np.asarray(stdtrit(degrees + _PRIOR, 1 - alpha / 2) * noise)


def _by_luck(
    key: MetricKey, members: Sequence[Member], centre: float, logs: Values
) -> NDArray[np.bool_]:
    """Whether the processes of many members fall both at the median and out at each of `logs`.

    Some cases have two speeds, and a member can draw the rarer one every time.
    """
    quartiles = [each for member in members for each in member.quartiles(key)]
    lows, highs = (np.array([each[end] - centre for each in quartiles]) for end in (0, 1))
    near, far = (share * (logs[:, None] - centre) for share in (0.2, 0.8))
    both = (lows <= np.minimum(near, far)) & (highs >= np.maximum(near, far))
    return np.asarray(both.sum(axis=1) > _MANY * len(quartiles))


def _failures(member: Member) -> Iterator[Finding]:
    errors = {name: error for run in member.runs for name, error in run.errors.items()}
    yield from (Finding(member, name, "error", detail=error) for name, error in errors.items())
    for check in worst_outcomes(run.checks for run in member.runs).values():
        if check.status == "fail":
            yield Finding(member, check.id, "rule fails", detail=check.detail)


def _oddities(members: Sequence[Member]) -> dict[Member, dict[str, tuple[str, str]]]:
    """The facts in which a member departs from more than half of its group."""
    setups = {member: setup(member.runs) for member in members}
    uses = Counter(fact for facts in setups.values() for fact in facts.items())
    usual = {key: value for (key, value), count in uses.items() if 2 * count > len(members)}
    return {
        member: {k: (v, usual[k]) for k, v in facts.items() if usual.get(k, v) != v}
        for member, facts in setups.items()
    }
