"""A fleet's findings in each of their formats."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from streamgauge.analysis.fleet import Fleet
from streamgauge.render import fleet_tables as tables
from streamgauge.render.listing import print_tables, records_as_csv
from streamgauge.render.page import fill, publish
from streamgauge.render.table import shortened

if TYPE_CHECKING:
    from streamgauge.render.style import Picture

_NUMERIC = ("ratio", "time_ns", "typical_ns")
_FIELDS = ("node", "device", "gpu_uuid", "name", "verdict", *_NUMERIC, "detail", "group", "setup")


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
        {"name": group.name, "devices": len(group.members), "cases": len(group.norms)}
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

    compared = [group for group in fleet.groups if group.norms]
    pictures = [fleet_figure(group, f"fleet-{n}") for n, group in enumerate(compared, 1)]
    html = fill("fleet.html", fleet=fleet, tables=tables, pictures=pictures)
    return publish(folder, html, as_markdown(fleet, pictures), pictures)


def _records(fleet: Fleet) -> list[dict[str, object]]:
    rows = (
        (
            *(member.node, member.device or None, member.gpu_uuid, each.name, each.verdict),
            *(each.ratio, each.ns, each.typical_ns, each.detail or None, group.name),
            tables.oddities(group, member) or None,
        )
        for group in fleet.groups
        for member, findings in group.odd.items()
        for each in findings
    )
    return [dict(zip(_FIELDS, row, strict=True)) for row in rows]
