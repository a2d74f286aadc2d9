"""Judges a fleet: it has a problem, it is uniform within a bound, or the data cannot tell."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import ndtri

from streamgauge.analysis.common_shift import CommonShift, common_shift
from streamgauge.analysis.compare.conclusion import Outcome, repeat
from streamgauge.analysis.fleet.gaps import Doubt, find_gaps
from streamgauge.analysis.fleet.measurements import Measurements, sign
from streamgauge.analysis.fleet.members import Member, by_model, setup_differences
from streamgauge.analysis.fleet.outliers import Finding, find_failures, find_outliers
from streamgauge.analysis.fleet.splits import Split, find_splits
from streamgauge.analysis.metrics import Selection
from streamgauge.analysis.statistics import slow_samples
from streamgauge.analysis.statistics.reduced import (
    MetricKey,
    ReducedResult,
    reduce_result,
    require_counters,
    sample_count,
    slow_share,
    without_copies,
)
from streamgauge.results import rerun
from streamgauge.results.folder import Folder
from streamgauge.results.model import Result
from streamgauge.results.sides import require_times

_CONFIDENCE = 0.95  # Of the bound on the difference between devices.


@dataclass(frozen=True, slots=True)
class Distribution:
    """The values of one time or counter across a group, as ratios to the median."""

    key: MetricKey
    typical: float  # If the metric is split, this is the median of the faster devices.
    ratios: Mapping[Member, float]
    # The largest ratio between some of the devices and the rest, and its upper confidence bound.
    observed: float
    bound: float

    @property
    def range(self) -> float:
        """The highest value divided by the lowest."""
        return max(self.ratios.values()) / min(self.ratios.values())

    @property
    def reach(self) -> float:
        """The largest ratio between a device and the typical value, in either direction."""
        return max(max(self.ratios.values()), 1 / min(self.ratios.values()))


@dataclass(frozen=True, slots=True)
class Group:
    """The members that have the same back end and GPU model."""

    name: str
    members: Sequence[Member]
    distributions: Sequence[Distribution]
    splits: Sequence[Split]
    findings: Sequence[Finding]  # Failures first, then by size in either direction.
    # For each member and context key, the member's value and the value of the majority.
    setup_differences: Mapping[Member, Mapping[str, tuple[str, str]]]
    shared_failures: Sequence[str]  # The cases and rules that fail on every member.
    doubts: Sequence[Doubt]
    common_shifts: Mapping[Member, CommonShift]  # Of the outliers that differ in nearly all cases.

    @property
    def on_cpu(self) -> bool:
        return self.members[0].runs[0].on_cpu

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
    doubts: Sequence[Doubt]  # Those about missing data come first.
    folder: str = "."  # Where the results are stored.

    @property
    def splits(self) -> list[Split]:
        return [split for group in self.groups for split in group.splits]

    @property
    def bound(self) -> float | None:
        """No compared device or group differs from the rest by more than this fraction."""
        bounds = [each.bound for group in self.groups for each in group.distributions]
        return max(bounds) - 1 if bounds else None

    @property
    def outcome(self) -> Outcome:
        if self.splits or any(each.is_bad for group in self.groups for each in group.findings):
            return "regression"
        return "cannot tell" if self.doubts or self.bound is None else "no regression"

    @property
    def command(self) -> str:
        """The command that adds another run of a node, if a doubt remains."""
        if not self.doubts:
            return ""
        noisy = {name for each in self.doubts if each.cause == "noise" for name in each.names}
        keys = [each.key for group in self.groups for each in group.distributions]
        only_noise = all(each.cause == "noise" for each in self.doubts)
        names = [key.name for key in keys if only_noise and key.title in noisy]
        output = f"{shlex.quote(self.folder)}/$(hostname)-$(date +%s)"
        if other := rerun.command(self.groups[0].members[0].runs[0].context, f"{output}.json"):
            return other
        contexts = [run.context for g in self.groups for each in g.members for run in each.runs]
        named = [each for each in contexts if each.executable]
        if direct := [each for each in named if not (each.device or each.sample_is_process)]:
            # Another Google Benchmark program wrote these results itself.
            return f"{shlex.quote(direct[0].executable)} --benchmark_out={output}.json"
        programs = {each.executable for each in named if each.sample_is_process}
        own = sorted(program for program in programs if not program.endswith("streamgauge-bench"))
        bench = ["--bench", shlex.quote(own[0])] if own else []
        return f"{repeat(['streamgauge', 'run', *bench], names)} --output {output}"

    def fails(self, *, on_inconclusive: bool) -> bool:
        if on_inconclusive or self.bound is None or any(d.is_missing_data for d in self.doubts):
            return self.outcome != "no regression"
        return self.outcome == "regression"


def reduce_run(result: Result, selection: Selection) -> tuple[ReducedResult, list[str]]:
    """Also returns the cases that have neither a time nor an error, such as the skipped ones."""
    require_times([result])
    reduced = reduce_result(result, selection)
    timed = {key.name for key, value in reduced.times.items() if value and not key.counter}
    return reduced, [
        name for name in result.cases if name not in timed and name not in reduced.cases
    ]


def judge_folder(
    loaded: Folder[tuple[ReducedResult, list[str]]], path: str, selection: Selection, margin: float
) -> Fleet:
    runs = [run for run, _ in loaded.results]
    require_counters(selection, runs)
    fleet = judge_fleet(runs, margin)
    warnings = [*loaded.warnings, *fleet.warnings]
    untimed = {name for _, names in loaded.results for name in names}
    if untimed := untimed - {
        key.name for run in runs for key, ns in run.times.items() if ns and not key.counter
    }:
        warnings.append(f"skipped or without a time on every device: {', '.join(sorted(untimed))}")
    doubts = [Doubt("unreadable file", each.path) for each in loaded.skipped]
    return replace(fleet, warnings=warnings, doubts=[*doubts, *fleet.doubts], folder=path)


def judge_fleet(runs: Sequence[ReducedResult], margin: float = 0.10) -> Fleet:
    runs, warnings = without_copies(runs)
    if len(commits := {run.context.commit for run in runs}) > 1:
        warnings.append(
            f"the results come from {len(commits)} commits, so the code may explain a difference"
        )
    groups = [_group(model, members, margin) for model, members in by_model(runs).items()]
    doubts = [doubt for group in groups for doubt in group.doubts]
    return Fleet(groups, margin, warnings, sorted(doubts, key=lambda d: not d.is_missing_data))


def _group(name: str, members: Sequence[Member], margin: float) -> Group:
    data = Measurements.of(members)
    splits: list[Split] = []
    outliers, distributions = [], []
    if data.keys:
        splits, divided = find_splits(data, margin)
        outliers = find_outliers(divided, margin)
        distributions = list(_distributions(data, divided, splits))
    failures, shared = find_failures(members)
    doubts = list(find_gaps(name, members, set(data.keys)))
    if shared:
        doubts.append(Doubt("failing cases", name, shared))

    faster: dict[Member, list[str]] = {}
    for finding in outliers:
        if not finding.is_bad:
            faster.setdefault(finding.member, []).append(finding.title)
    doubts += [Doubt("faster device", member.name, titles) for member, titles in faster.items()]

    decided = {each.key for each in outliers} | {d.key for s in splits for d in s.differences}
    noisy = [
        each
        for each in sorted(distributions, key=lambda each: -each.bound)
        if each.key not in decided and (each.observed > 1 + margin or each.bound > 1 + 2 * margin)
    ]
    if noisy:
        doubts.append(Doubt("noise", name, [each.key.title for each in noisy]))
    undecided = (key for key in data.keys if key not in decided and not key.counter)
    if tails := [key.title for key in undecided if _has_uneven_tail(members, key)]:
        doubts.append(Doubt("slow tail", name, tails))

    findings, settings = failures + outliers, setup_differences(members)
    shifts = {
        member: shift
        for member in dict.fromkeys(finding.member for finding in outliers)
        if (shift := _common_shift(member, members, distributions, margin))
    }
    return Group(name, members, distributions, splits, findings, settings, shared, doubts, shifts)


def _has_uneven_tail(members: Sequence[Member], key: MetricKey) -> bool:
    """Whether some device has a much larger or smaller share of slow samples than the others."""
    measured = [member.runs for member in members if member.times.get(key)]
    shares = np.array([slow_share(runs, key.name) for runs in measured])
    excess = np.abs(shares - shares.mean()).max() * len(shares) / (len(shares) - 1)
    return slow_samples.is_large(excess, max(sample_count(runs, key.name) for runs in measured))


def _common_shift(
    outlier: Member, members: Sequence[Member], distributions: Sequence[Distribution], margin: float
) -> CommonShift | None:
    times = [each for each in distributions if outlier in each.ratios and not each.key.counter]
    ratios = {each.key.name: each.ratios[outlier] for each in times}
    others = [run for member in members if member is not outlier for run in member.runs]
    return common_shift(ratios, others, outlier.runs, margin)


def _distributions(
    data: Measurements, divided: Measurements, splits: Sequence[Split]
) -> Iterator[Distribution]:
    faster = {each.key: each.faster for split in reversed(splits) for each in split.differences}
    spreads = dict(zip(divided.keys, divided.robust_noise[:-1], strict=True))
    for j, key in enumerate(data.keys):
        present = data.present[:, j]
        logs, size = data.logs[present, j], int(present.sum())
        below = np.arange(1, size)
        shifts = -np.cumsum(np.sort(logs) - logs.mean())[:-1] * size / (below * (size - below))
        noise = max(spreads[key], data.errors[present, j].max())
        bound = shifts.max() + ndtri(_CONFIDENCE) * noise * math.sqrt(size / (size - 1))
        typical = faster.get(key, data.value(j, data.centres[j]))
        ratios = np.exp(sign(key) * logs - math.log(typical)).tolist()
        by_member = dict(zip(compress(data.members, present), ratios, strict=True))
        yield Distribution(
            key, typical, by_member, math.exp(shifts.max()), math.exp(min(bound, 600))
        )
