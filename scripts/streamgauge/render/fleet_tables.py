"""A fleet's findings in sentences and tables."""

from streamgauge.analysis.fleet.outliers import MIN_DEVICES, Finding, Fleet, Group, Member
from streamgauge.analysis.statistics.reduced import MetricKey
from streamgauge.render import numbers
from streamgauge.render.numbers import short_list
from streamgauge.render.report.subject import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table


def headline(fleet: Fleet) -> str:
    """2 of 64 devices differ from their like."""
    total = sum(
        len(group.members) for group in fleet.groups if group.distributions or group.findings
    )
    odd = sum(len(group.outliers) for group in fleet.groups)
    if not total:
        return (
            f"Nothing to compare: it takes {MIN_DEVICES} devices of one kind with a case in common"
        )
    verb = "differ from their like" if odd > 1 else "differs from its like"
    return f"{odd or 'None'} of {numbers.count(total, 'device')} {verb}"


def describe(group: Group) -> str:
    nodes = numbers.count(len({member.node for member in group.members}), "node")
    flag = f" ({CPU_NOTE})" if group.members[0].runs[0].on_cpu else ""
    text = f"{group.name}{flag}: {numbers.count(len(group.members), 'device')} on {nodes}"
    if group.distributions:
        text += f", compared in {numbers.count(group.cases, 'case')}."
    else:
        text += f"; not compared, which takes {MIN_DEVICES} with a case in common."
    if group.shared_failures:
        text += f" Failing on all: {short_list(group.shared_failures)}."
    return text


def method(fleet: Fleet) -> str:
    return (
        f"A device is named where it lies over {100 * fleet.margin:g}% from the median of its "
        "like, and further than their spread explains."
    )


def label(member: Member) -> str:
    return " ".join(filter(None, (member.node, member.device, (member.gpu_uuid or "")[:12])))


def oddities(group: Group, member: Member) -> str:
    facts = group.setup_differences[member].items()
    return "; ".join(f"{key} is {own}, not {usual}" for key, (own, usual) in facts)


def members(fleet: Fleet) -> Table:
    rows = [
        [
            Cell(label(member)),
            Cell(f"{len(findings):,}", len(findings)),
            Cell(findings[0].title),
            _verdict(findings[0]),
            Cell(oddities(group, member)),
        ]
        for group in fleet.groups
        for member, findings in group.outliers.items()
    ]
    columns = [Column("Device"), Column("Findings", numeric=True)]
    columns += map(Column, ("Largest", "Verdict", "Also differs in"))
    return Table(columns, rows, "Devices that differ")


def findings(fleet: Fleet) -> Table:
    rows = [
        [
            Cell(label(member)),
            Cell(finding.title),
            _verdict(finding),
            *(_value(finding.key, value) for value in (finding.value, finding.typical)),
            Cell(finding.detail),
        ]
        for group in fleet.groups
        for member, own in group.outliers.items()
        for finding in own
    ]
    columns = [*map(Column, ("Device", "Case or rule", "Verdict"))]
    columns += [Column("Value", numeric=True), Column("Its like", numeric=True), Column("Detail")]
    used = len(columns) - (not any(row[-1].text for row in rows))
    return Table(columns[:used], [row[:used] for row in rows], "In which cases")


def norms(group: Group) -> Table:
    rows = [
        [
            Cell(norm.key.title),
            Cell(f"{len(norm.ratios):,}", len(norm.ratios)),
            _value(norm.key, norm.typical),
            *(
                Cell(numbers.ratio(ratio), ratio)
                for ratio in (min(norm.ratios.values()), max(norm.ratios.values()), norm.tolerance)
            ),
        ]
        for norm in group.distributions
    ]
    titles = ("Devices", "Median", "Lowest", "Highest", "Named beyond")
    return Table([Column("Case"), *(Column(t, numeric=True) for t in titles)], rows, group.name)


def _verdict(finding: Finding) -> Cell:
    size = f", {numbers.ratio(finding.ratio)}" if finding.ratio else ""
    return Cell(finding.verdict + size, finding.ratio, "bad" if finding.is_bad else "warn")


def _value(key: MetricKey | None, value: float | None) -> Cell:
    return Cell(numbers.quantity(value, key.unit) if key else "", value)
