"""The tables of `fleet`."""

from streamgauge.analysis.fleet.outliers import Finding
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.analysis.statistics.reduced import MetricKey
from streamgauge.render import numbers
from streamgauge.render.fleet import sentences
from streamgauge.render.table import Cell, Column, Table


def split(which: Split, element_id: str) -> Table:
    rows = [
        [
            Cell(each.key.title),
            Cell(numbers.ratio(each.ratio), each.ratio, "bad"),
            *(_value(each.key, value) for value in (each.slower, each.faster)),
        ]
        for each in which.differences
    ]
    titles = "Ratio", "Slower group", "Faster group"
    columns = [Column("Case"), *(Column(title, numeric=True) for title in titles)]
    return Table(columns, rows, sentences.split(which), id=element_id)


def split_members(which: Split, element_id: str) -> Table:
    rows = [
        [Cell(member.name), Cell(side), *(Cell(member.fact(key)) for key in which.explained_by)]
        for side, members in (("slower", which.slower), ("faster", which.faster))
        for member in members
    ]
    columns = [*map(Column, ("Device", "Group", *which.explained_by))]
    return Table(columns, rows, "The two groups", id=element_id, filter="Filter devices")


def outliers(fleet: Fleet) -> Table:
    rows = [
        [
            Cell(member.name),
            Cell(f"{len(own):,}", len(own)),
            Cell(own[0].title),
            _verdict(own[0]),
            Cell(sentences.setup_differences(group, member)),
        ]
        for group in fleet.groups
        for member, own in group.outliers.items()
    ]
    columns = [Column("Device"), Column("Findings", numeric=True)]
    columns += map(Column, ("Largest finding", "Verdict", "Configuration differences"))
    return Table(columns, rows, "Outliers", id="devices").without_empty_columns()


def findings(fleet: Fleet) -> Table:
    rows = [
        [
            Cell(member.name),
            Cell(finding.title),
            _verdict(finding),
            *(_value(finding.key, value) for value in (finding.value, finding.typical)),
            Cell(finding.detail),
        ]
        for group in fleet.groups
        for member, own in group.outliers.items()
        for finding in own
    ]
    columns = [Column(title) for title in ("Device", "Case or rule", "Verdict")]
    columns += [Column("Value", numeric=True), Column("Median", numeric=True), Column("Detail")]
    table = Table(columns, rows, "Findings", id="findings", filter="Filter findings")
    return table.without_empty_columns()


def distributions(group: Group, element_id: str) -> Table:
    rows = [
        [
            Cell(each.key.title),
            Cell(f"{len(each.ratios):,}", len(each.ratios)),
            _value(each.key, each.typical),
            *(
                Cell(numbers.ratio(ratio), ratio)
                for ratio in (min(each.ratios.values()), max(each.ratios.values()), each.bound)
            ),
        ]
        for each in group.distributions
    ]
    titles = ("Devices", "Median", "Lowest", "Highest", "Largest plausible difference")
    columns = [Column("Case"), *(Column(title, numeric=True) for title in titles)]
    return Table(columns, rows, group.name, id=element_id, filter="Filter cases")


def _verdict(finding: Finding) -> Cell:
    size = f", {numbers.ratio(finding.ratio)}" if finding.ratio else ""
    return Cell(finding.verdict + size, finding.ratio, "bad" if finding.is_bad else "warn")


def _value(key: MetricKey | None, value: float | None) -> Cell:
    return Cell(numbers.quantity(value, key.unit) if key else "", value)
