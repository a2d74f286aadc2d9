"""Describes a fleet and its verdict in words."""

import math
from collections.abc import Iterator, Sequence

from streamgauge.analysis.fleet.gaps import Doubt
from streamgauge.analysis.fleet.measurements import MIN_DEVICES
from streamgauge.analysis.fleet.members import Member
from streamgauge.analysis.fleet.outliers import Finding
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.analysis.statistics.slow_samples import SLOW
from streamgauge.render import numbers
from streamgauge.render.fleet.node_list import node_list
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, short_list
from streamgauge.render.table import Tone

_REQUIREMENT = f"at least {MIN_DEVICES} devices of the same model must have a case in common"

_DOUBTS = {
    "unreadable file": "{subject} cannot be used, so a device may be missing",
    "incomplete run": "the run on {subject} is incomplete ({detail})",
    "missing cases": "{subject} has no result for {names}",
    "too few devices": "{names} cannot be compared, because " + _REQUIREMENT,
    "rare cases": f"fewer than {MIN_DEVICES} devices{{model}} measured "
    "the same revision of {names}",
    "no ratio": "{subject} has a value of zero, which has no ratio, for {names}",
    "failing cases": "every device{model} fails {names}",
    "mixed runs": "the runs of {subject} differ in {names}, so keep only the current ones",
    "noise": "the devices{model} are up to {detail} apart in {names}, "
    "but too noisy to confirm or rule out a difference",
    "slow tail": "the devices{model} differ in how many samples take over "
    f"{SLOW} times the typical time in {{names}}",
    "faster device": "only {subject} is faster in {names}, and no recorded fact explains it",
}


def headline(fleet: Fleet) -> tuple[str, Tone]:
    compared = [each for each in fleet.groups if each.distributions or each.findings]
    if not (total := sum(len(each.members) for each in compared)):
        return f"Nothing to compare: {_REQUIREMENT}", "warn"
    if fleet.outcome == "no regression":
        bound = f"by more than {numbers.upper_bound(fleet.bound or 0)}"
        return f"No device or group among {total:,} differs from the rest {bound}", "good"
    if fleet.outcome == "cannot tell":
        return f"Cannot tell whether the fleet is uniform: {doubt(fleet, fleet.doubts[0])}", "warn"
    return _problems(fleet.splits, [each for g in compared for each in g.findings], total), "bad"


def overview(which: Group) -> str:
    """The title of the plot of all cases, which cannot show failures."""
    rows = which.distributions
    keys = {each.key for split in which.splits for each in split.differences}
    if keys := keys | {each.key for each in which.findings if each.key and each.ratio}:
        return f"The devices clearly differ in {len(keys):,} of {count(len(rows), 'measurement')}"
    if any(each.cause == "noise" for each in which.doubts):
        widest = numbers.ratio(max(each.range for each in rows))
        return f"The devices are up to {widest} apart, but too noisy to confirm a difference"
    reach = numbers.upper_bound(max(each.reach for each in rows) - 1)
    return f"Every device measures within {reach} of the median"


def _problems(splits: Sequence[Split], findings: Sequence[Finding], devices: int) -> str:
    """Describes the first split, or else the worst outlier. A group of one is an outlier."""
    alone = [found for each in splits if each.is_single_device for found in each.findings()]
    findings = [*findings, *alone]
    outliers = len({each.member for each in findings})
    if splits := [each for each in splits if not each.is_single_device]:
        more = [count(len(splits) - 1, "more split")] if splits[1:] else []
        more += [count(outliers, "outlier")] if outliers else []
        rest = f". The fleet also has {' and '.join(more)}" if more else ""
        return split(splits[0]) + rest
    worst = max(findings, key=lambda each: (each.is_bad, abs(math.log(each.ratio or math.inf))))
    what = f"fails {worst.title}"
    if worst.ratio:
        what = f"is {worst.verdict} in {worst.title} ({numbers.ratio(worst.ratio)})"
    if others := sum(each.member is worst.member for each in findings) - 1:
        what += f" and has {count(others, 'more finding')}"
    predicate = "are outliers" if outliers > 1 else "is an outlier"
    return f"{outliers:,} of {count(devices, 'device')} {predicate}: {worst.member.node} {what}"


def title(fleet: Fleet, within: Group, which: Split) -> str:
    text = f"Groups by {short_list(list(which.explained_by)) or 'speed'}"
    if which.is_single_device:
        text = f"Outlier {which.slower[0].node}"
    return f"{text}: {within.name}" if fleet.groups[1:] else text


def split(which: Split) -> str:
    """Says how many devices are slower, by how much, and what else sets them apart."""
    slower, largest = len(which.slower), which.differences[0]
    cases = count(len({each.key.name for each in which.differences}), "case")
    size, facts = numbers.ratio(largest.distance), short_list(list(which.explained_by))
    be, differ = ("is", "differs") if which.is_single_device else ("are", "differ")
    return (
        f"{slower:,} of {slower + len(which.faster):,} devices {be} "
        f"{largest.key.verdict(largest.ratio)} in {cases} (by up to {size})"
        + (f" and {differ} in {facts}" if facts else "")
    )


def sides(which: Split) -> tuple[str, str]:
    """Names the slower and the faster group by the first fact that separates them, if any."""
    for key, (slower, faster) in which.explained_by.items():
        return f"{key} {short_list(slower)}", f"{key} {short_list(faster)}"
    return f"slower: {nodes(which.slower)}", f"faster: {nodes(which.faster)}"


def split_cause(which: Split) -> str:
    text = "No recorded fact separates the two groups."
    if which.explained_by:
        facts = short_list(list(which.explained_by))
        text = f"The difference in {facts} is a possible cause, but the data cannot prove it."
    if which.common_shift:
        text += f" From the faster to the slower group, {which.common_shift}."
    return text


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
        for member in dict.fromkeys(
            [split.slower[0] for split in each.splits if split.is_single_device]
            + [finding.member for finding in each.findings if finding.key and finding.is_bad]
        )
        if len(member.runs) == 1
    ]
    note = (
        f"There is only one run of {short_list(names)}. A temporary disturbance can look like a "
        "slow device, so measure again before you act."
    )
    return [note] if names else []


def split_sides(which: Split) -> Iterator[str]:
    for i, (name, members) in enumerate((("Slower", which.slower), ("Faster", which.faster))):
        facts = [f"{key} {short_list(values[i])}" for key, values in which.explained_by.items()]
        yield f"{name}: {'; '.join([nodes(members, 8), *facts])}."


def doubt(fleet: Fleet, which: Doubt) -> str:
    detail = which.detail
    if which.cause == "noise":
        rows = (row for g in fleet.groups if g.name == which.subject for row in g.distributions)
        detail = numbers.ratio(max(row.range for row in rows if row.key.title in which.names))
    model = f" ({which.subject})" if fleet.groups[1:] else ""
    return _DOUBTS[which.cause].format(
        subject=which.subject, model=model, names=short_list(which.names), detail=detail
    )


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
    return [*map(split, fleet.splits), *slow, *nothing, *(doubt(fleet, d) for d in fleet.doubts)]


def group(fleet: Fleet, which: Group) -> str:
    """Only the first group on a CPU needs to say that this is not a GPU."""
    first_on_cpu = next((each for each in fleet.groups if each.on_cpu), None)
    hosts = count(len({member.node for member in which.members}), "node")
    runs = count(sum(len(member.runs) for member in which.members), "run")
    cpu_note = f" ({CPU_NOTE})" if which is first_on_cpu else " (CPU threads)" * which.on_cpu
    text = f"{which.name}{cpu_note}: {runs} of {count(len(which.members), 'device')} on {hosts}"
    if which.distributions:
        text += f", compared in {count(which.cases, 'case')}."
    else:
        text += f", not compared because {_REQUIREMENT}."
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


def nodes(members: Sequence[Member], most: int = 4) -> str:
    return node_list((member.node for member in members), most)
