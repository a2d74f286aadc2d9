"""A fleet's findings in each of their formats."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from streamgauge.analysis.fleet.outliers import Finding, Fleet, Group
from streamgauge.render import fleet_tables as tables
from streamgauge.render.listing import print_tables, records_as_csv, shortened
from streamgauge.render.page import fill, publish

if TYPE_CHECKING:
    from streamgauge.render.figures.style import Picture

_FIELDS = (
    *("node", "device", "gpu_uuid", "name", "verdict", "ratio", "time_ns", "typical_ns"),
    *("detail", "group", "setup", "counter", "unit", "value", "typical"),
)
_NUMERIC = ("ratio", "time_ns", "typical_ns", "value", "typical")


def print_text(fleet: Fleet) -> None:
    print_tables(
        map(tables.describe, fleet.groups),
        [shortened(tables.findings(fleet)), tables.members(fleet)],
        [f"{tables.headline(fleet)}.", tables.method(fleet)],
    )


def as_csv(fleet: Fleet) -> str:
    return records_as_csv(_records(fleet), _FIELDS, _NUMERIC)


def as_json(fleet: Fleet) -> str:
    groups = [
        {"name": group.name, "devices": len(group.members), "cases": group.cases}
        | {"failing_on_all": group.shared_failures}
        for group in fleet.groups
    ]
    document = {"outliers": _records(fleet), "groups": groups}
    rest = {"margin": fleet.margin, "warnings": fleet.warnings}
    return json.dumps(document | rest, indent=2, allow_nan=False) + "\n"


def as_markdown(fleet: Fleet, pictures: Sequence["Picture"] = ()) -> str:
    return fill("fleet.md", fleet=fleet, tables=tables, shortened=shortened, pictures=pictures)


def write_report(fleet: Fleet, folder: Path) -> Path:
    from streamgauge.render.fleet_figure import fleet_figure

    compared = [group for group in fleet.groups if group.distributions]
    pictures = [fleet_figure(group, f"fleet-{n}") for n, group in enumerate(compared, 1)]
    html = fill("fleet.html", fleet=fleet, tables=tables, pictures=pictures)
    return publish(folder, html, as_markdown(fleet, pictures), pictures)


def _records(fleet: Fleet) -> list[dict[str, object]]:
    return [
        _record(group, finding)
        for group in fleet.groups
        for findings in group.outliers.values()
        for finding in findings
    ]


def _record(group: Group, finding: Finding) -> dict[str, object]:
    """A counter's values have fields of their own."""
    member, key, values = finding.member, finding.key, (finding.value, finding.typical)
    counter = (key.counter, key.unit, *values) if key and key.counter else None
    row = (
        *(member.node, member.device or None, member.gpu_uuid, finding.name, finding.verdict),
        *(finding.ratio, *((None, None) if counter else values), finding.detail or None),
        *(group.name, tables.oddities(group, member) or None, *(counter or (None,) * 4)),
    )
    return dict(zip(_FIELDS, row, strict=True))
