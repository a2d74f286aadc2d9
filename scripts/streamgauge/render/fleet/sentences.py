"""Describes a fleet and its verdict in words."""

from collections.abc import Sequence

from streamgauge.analysis.fleet.gaps import Doubt
from streamgauge.analysis.fleet.measurements import MIN_DEVICES
from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.analysis.statistics.slow_samples import SLOW
from streamgauge.render import numbers
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, short_list

_REQUIREMENT = f"at least {MIN_DEVICES} devices of the same model must have a case in common"

_DOUBTS = {
    "unreadable file": "{subject} cannot be used, so a device may be missing",
    "incomplete run": "the run on {subject} is incomplete ({detail})",
    "missing cases": "{subject} has no result for {names}",
    "too few devices": "{names} cannot be compared, because " + _REQUIREMENT,
    "rare cases": f"fewer than {MIN_DEVICES} devices ({{subject}}) measured "
    "the same revision of {names}",
    "no ratio": "{subject} has a value of zero, which has no ratio, for {names}",
    "failing cases": "every device ({subject}) has an error in {names}",
    "mixed runs": "the runs of {subject} differ in {names}, so keep only the current ones",
    "noise": "the devices ({subject}) vary too much to rule out a difference in {names}",
    "slow tail": "the devices ({subject}) differ in how many samples take over "
    f"{SLOW} times the typical time in {{names}}",
    "faster device": "only {subject} is faster in {names}, and no recorded fact explains it",
}


def headline(fleet: Fleet) -> str:
    total = sum(len(each.members) for each in fleet.groups if each.distributions or each.findings)
    if not total:
        return f"Nothing to compare: {_REQUIREMENT}"
    if fleet.outcome == "no regression":
        bound = numbers.upper_bound(fleet.bound or 0)
        return f"No device or group among {total:,} differs from the rest by more than {bound}"
    outliers = sum(len(each.outliers) for each in fleet.groups)
    if fleet.outcome == "cannot tell":
        return f"Cannot tell whether the fleet is uniform: {doubt(fleet.doubts[0])}"
    return problems(fleet.splits, outliers, total)


def problems(splits: Sequence[Split], outliers: int, devices: int) -> str:
    """For example, "2 of 64 devices are outliers"."""
    outliers += len({each.slower[0] for each in splits if len(each.slower) == 1})
    if not (splits := [each for each in splits if len(each.slower) > 1]):
        predicate = "are outliers" if outliers > 1 else "is an outlier"
        return f"{outliers or 'None'} of {count(devices, 'device')} {predicate}"
    more = [count(len(splits) - 1, "more split")] if splits[1:] else []
    more += [count(outliers, "outlier")] if outliers else []
    return split(splits[0]) + (f", and the fleet has {' and '.join(more)}" if more else "")


def split(which: Split) -> str:
    """For example, "4 of 8 devices are slower in 3 cases, explained by driver_version"."""
    slower, largest = len(which.slower), which.differences[0]
    cases = count(len({each.key.name for each in which.differences}), "case")
    cause = f", explained by {short_list(list(which.explained_by))}" if which.explained_by else ""
    return (
        f"{slower:,} of {slower + len(which.faster):,} devices {'are' if slower > 1 else 'is'} "
        f"{largest.key.verdict(largest.ratio)} in {cases}{cause}"
    )


def slower_group(which: Split) -> str:
    """Names the group by its first explaining fact, or else by its nodes."""
    for key, (values, _) in which.explained_by.items():
        return f"{key} {short_list(values)}"
    return _nodes(which.slower)


def split_details(which: Split) -> list[str]:
    cause = explanation(which) or "No recorded fact separates the two groups"
    details = [f"Slower: {_nodes(which.slower)}.", f"Faster: {_nodes(which.faster)}.", f"{cause}."]
    if which.common_shift:
        details.append(f"From the faster to the slower group, {which.common_shift}.")
    return details


def common_shifts(fleet: Fleet) -> list[str]:
    return [
        f"From the other devices to {member.name}, {shift}."
        for each in fleet.groups
        for member, shift in each.common_shifts.items()
    ]


def unconfirmed_outliers(fleet: Fleet) -> list[str]:
    names = [
        member.name
        for each in fleet.groups
        for member, findings in each.outliers.items()
        if len(member.runs) == 1 and any(finding.key and finding.is_bad for finding in findings)
    ]
    note = (
        f"There is only one run of {short_list(names)}. A temporary disturbance can look like a "
        "slow device, so measure again before you act."
    )
    return [note] if names else []


def explanation(which: Split) -> str:
    return "; ".join(
        f"{key} is {short_list(slower)} in the slower group and {short_list(faster)} in the other"
        for key, (slower, faster) in which.explained_by.items()
    )


def doubt(which: Doubt) -> str:
    names = short_list(which.names)
    return _DOUBTS[which.cause].format(subject=which.subject, names=names, detail=which.detail)


def advice(fleet: Fleet) -> str:
    causes = {each.cause for each in fleet.doubts}
    remove = "remove the files that cannot be used, and " if "unreadable file" in causes else ""
    where = "more nodes" if "too few devices" in causes else "the nodes concerned"
    return f"To settle this, {remove}measure again on {where}. Then run fleet again:"


def reasons(fleet: Fleet) -> list[str]:
    """Returns the problems, followed by the doubts."""
    slow = [
        f"{member.name} is slower or fails"
        for each in fleet.groups
        for member, findings in each.outliers.items()
        if any(finding.is_bad for finding in findings)
    ]
    nothing = ["no case could be compared"] if fleet.bound is None else []
    return [*map(split, fleet.splits), *slow, *nothing, *map(doubt, fleet.doubts)]


def group(which: Group) -> str:
    nodes = count(len({member.node for member in which.members}), "node")
    runs = count(sum(len(member.runs) for member in which.members), "run")
    cpu_note = f" ({CPU_NOTE})" if which.members[0].runs[0].on_cpu else ""
    text = f"{which.name}{cpu_note}: {runs} of {count(len(which.members), 'device')} on {nodes}"
    if which.distributions:
        text += f", compared in {count(which.cases, 'case')}."
    else:
        text += f", not compared because {_REQUIREMENT}."
    if which.shared_failures:
        text += f" Failing on every device: {short_list(which.shared_failures)}."
    return text


def method(fleet: Fleet) -> str:
    return (
        "A device or a group is reported if it differs from the others by more than "
        f"{100 * fleet.margin:g}% and by more than noise explains. A device is also reported if it "
        "fails a case or rule that others pass."
        + (" Different models are not compared with each other." if fleet.groups[1:] else "")
    )


def setup_differences(which: Group, member: Member) -> str:
    settings = which.setup_differences[member].items()
    return "; ".join(f"{key} is {own}, not {usual}" for key, (own, usual) in settings)


def _nodes(members: Sequence[Member]) -> str:
    return short_list(list(dict.fromkeys(member.node for member in members)))
