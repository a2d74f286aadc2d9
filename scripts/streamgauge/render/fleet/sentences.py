"""Describes a fleet and its outliers in words."""

from streamgauge.analysis.fleet.outliers import MIN_DEVICES, Fleet, Group, Member
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, short_list

_REQUIREMENT = f"at least {MIN_DEVICES} devices of the same model must have a case in common"


def headline(fleet: Fleet) -> str:
    total = sum(len(each.members) for each in fleet.groups if each.distributions or each.findings)
    if not total:
        return f"Nothing to compare: {_REQUIREMENT}"
    return outlier_count(sum(len(each.outliers) for each in fleet.groups), total)


def outlier_count(outliers: int, devices: int) -> str:
    """For example, "2 of 64 devices are outliers"."""
    predicate = "are outliers" if outliers > 1 else "is an outlier"
    return f"{outliers or 'None'} of {count(devices, 'device')} {predicate}"


def group(which: Group) -> str:
    nodes = count(len({member.node for member in which.members}), "node")
    cpu_note = f" ({CPU_NOTE})" if which.members[0].runs[0].on_cpu else ""
    text = f"{which.name}{cpu_note}: {count(len(which.members), 'device')} on {nodes}"
    if which.distributions:
        text += f", compared in {count(which.cases, 'case')}."
    else:
        text += f", not compared because {_REQUIREMENT}."
    if which.shared_failures:
        text += f" Failing on every device: {short_list(which.shared_failures)}."
    return text


def method(fleet: Fleet) -> str:
    return (
        "A device is an outlier if it differs from the median of its model by more than "
        f"{100 * fleet.margin:g}%, and by more than the usual variation between devices. "
        "It is also an outlier if it fails a case or rule that does not fail on every device."
    )


def label(member: Member) -> str:
    return " ".join(filter(None, (member.node, member.device, (member.gpu_uuid or "")[:12])))


def setup_differences(which: Group, member: Member) -> str:
    settings = which.setup_differences[member].items()
    return "; ".join(f"{key} is {own}, not {usual}" for key, (own, usual) in settings)
