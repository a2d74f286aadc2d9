"""The tables of `fleet`."""

from collections.abc import Iterator

from streamgauge.analysis.fleet.outliers import Finding
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.analysis.statistics.reduced import MetricKey
from streamgauge.render import numbers
from streamgauge.render.document import Block, Paragraph
from streamgauge.render.figures.palette import COLOURS
from streamgauge.render.fleet import sentences
from streamgauge.render.table import Cell, Column, Span, Table

_MAX_NODE_RANGES = 24
_MAX_TERMINAL_OUTLIERS = 20
_MAX_TERMINAL_FINDINGS = 10  # For each outlier.


def slower_style(group: Group, which: Split) -> int:
    """Returns the palette index of a slower group. Index 0 is for the faster devices."""
    return 1 + group.splits.index(which) % (len(COLOURS) - 1)


def groups(group: Group, which: Split, element_id: str) -> Table:
    """Says who is in each group, what separates the groups, and how far apart they are at most."""
    largest = which.differences[0]
    sides = (
        ("Slower", COLOURS[slower_style(group, which)], which.slower, largest.slower),
        ("Faster", COLOURS[0], which.faster, largest.faster),
    )
    rows = [
        [
            Cell.of(Span(name, colour=colour)),
            Cell(f"{len(members):,}", len(members)),
            *(Cell(numbers.short_list(values[i])) for values in which.explained_by.values()),
            _value(largest.key, value),
            Cell(sentences.nodes(members, _MAX_NODE_RANGES)),
        ]
        for i, (name, colour, members, value) in enumerate(sides)
    ]
    columns = [Column("Group"), Column("Devices", numeric=True), *map(Column, which.explained_by)]
    columns += Column(largest.key.title, numeric=True), Column("Nodes", wide=True)
    return Table(columns, rows, id=element_id, stacked=True)


def differences(which: Split, element_id: str) -> Table:
    rows = [
        [
            Cell(each.key.title),
            Cell(numbers.ratio(each.ratio), each.ratio, "bad"),
            *(_value(each.key, value) for value in (each.slower, each.faster)),
        ]
        for each in which.differences
    ]
    titles = "Ratio", "Slower", "Faster"
    columns = [Column("Case"), *(Column(title, numeric=True) for title in titles)]
    return Table(columns, rows, id=element_id, stacked=True)


def members(which: Split, caption: str, element_id: str) -> Table:
    key = which.differences[0].key
    rows = [
        [
            Cell(member.name),
            Cell(side),
            *(Cell(member.fact(fact)) for fact in which.explained_by),
            _value(key, member.times.get(key)),
        ]
        for side, own in (("slower", which.slower), ("faster", which.faster))
        for member in own
    ]
    columns = [*map(Column, ("Device", "Group", *which.explained_by)), Column(key.title, True)]
    return Table(columns, rows, caption, id=element_id, filter="Filter devices", stacked=True)


def narrow_outliers(fleet: Fleet) -> Iterator[Block]:
    """Fits `outliers` and `findings` into a terminal, with a short table for each device."""
    found = [(group, *each) for group in fleet.groups for each in group.outliers.items()]
    columns = [Column("Case or rule"), Column("Verdict")]
    columns += Column("Value", numeric=True), Column("Median", numeric=True)
    for group, member, own in found[:_MAX_TERMINAL_OUTLIERS]:
        shown = own[:_MAX_TERMINAL_FINDINGS]
        part = f"({len(shown)} of {len(own):,} findings)" if len(shown) < len(own) else ""
        yield Paragraph([Span(member.name, bold=True), Span(part)])
        yield Paragraph.of(sentences.setup_differences(group, member))
        yield from (Paragraph.of(f"{each.title}: {each.detail}") for each in shown if each.detail)
        yield Table(columns, list(map(_finding, shown))).without_empty_columns()
    if more := found[_MAX_TERMINAL_OUTLIERS:]:
        yield Paragraph.of(f"--format csv also lists the other {len(more):,}.")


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
    return Table(columns, rows, id="devices", stacked=True).without_empty_columns()


def findings(fleet: Fleet) -> Table:
    rows = [
        [Cell(member.name), *_finding(finding), Cell(finding.detail)]
        for group in fleet.groups
        for member, own in group.outliers.items()
        for finding in own
    ]
    columns = [Column(title) for title in ("Device", "Case or rule", "Verdict")]
    columns += [Column("Value", numeric=True), Column("Median", numeric=True), Column("Detail")]
    table = Table(columns, rows, id="findings", filter="Filter findings", stacked=True)
    return table.without_empty_columns()


def distributions(group: Group, caption: str, element_id: str) -> Table:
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
    return Table(columns, rows, caption, id=element_id, filter="Filter cases", stacked=True)


def _finding(finding: Finding) -> list[Cell]:
    values = (_value(finding.key, value) for value in (finding.value, finding.typical))
    return [Cell(finding.title), _verdict(finding), *values]


def _verdict(finding: Finding) -> Cell:
    size = f", {numbers.ratio(finding.ratio)}" if finding.ratio else ""
    return Cell(finding.verdict + size, finding.ratio, "bad" if finding.is_bad else "warn")


def _value(key: MetricKey | None, value: float | None) -> Cell:
    return Cell(numbers.quantity(value, key.unit) if key else "", value)
