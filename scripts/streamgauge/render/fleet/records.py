"""The JSON and CSV output of `fleet`."""

from dataclasses import asdict

from streamgauge.analysis.fleet.outliers import Finding
from streamgauge.analysis.fleet.splits import Split
from streamgauge.analysis.fleet.verdict import Fleet, Group
from streamgauge.render.document import Records
from streamgauge.render.fleet import sentences

_CSV_FIELDS = (
    *("node", "device", "gpu_uuid", "name", "verdict", "ratio", "time_ns", "typical_ns"),
    *("detail", "group", "setup", "counter", "unit", "value", "typical", "explained_by"),
)


def csv_records(fleet: Fleet) -> Records:
    """Lists every slower member of a split too, because CSV has only one table."""
    slower = [
        _record(group, finding) | {"explained_by": " ".join(split.explained_by)}
        for group in fleet.groups
        for split in group.splits
        for finding in split.findings()
    ]
    return Records(_CSV_FIELDS, slower + _outliers(fleet))


def json_data(fleet: Fleet) -> dict[str, object]:
    """The members of a slower minority are outliers as well."""
    minorities = [
        _record(group, finding)
        for group in fleet.groups
        for split in group.splits
        if len(split.slower) < len(split.faster)
        for finding in split.findings()
    ]
    return {
        "outcome": fleet.outcome,
        "bound": fleet.bound if fleet.outcome == "no regression" else None,
        "reasons": sentences.reasons(fleet),
        "command": fleet.command or None,
        "splits": [row for g in fleet.groups for split in g.splits for row in _split(g, split)],
        "outliers": minorities + _outliers(fleet),
        "doubts": [asdict(doubt) for doubt in fleet.doubts],
        "groups": [
            {
                "name": group.name,
                "devices": len(group.members),
                "cases": group.cases,
                "failing_on_all": group.shared_failures,
            }
            for group in fleet.groups
        ],
        "margin": fleet.margin,
        "warnings": fleet.warnings,
    }


def _split(group: Group, split: Split) -> list[dict[str, object]]:
    shared = {
        "nodes": list(dict.fromkeys(member.node for member in split.slower)),
        "explained_by": list(split.explained_by),
        "devices": [member.name for member in split.slower],
        "group": group.name,
    }
    return [
        {"name": each.key.name, "counter": each.key.counter or None, "ratio": each.ratio, **shared}
        for each in split.differences
    ]


def _outliers(fleet: Fleet) -> list[dict[str, object]]:
    return [
        _record(group, finding)
        for group in fleet.groups
        for findings in group.outliers.values()
        for finding in findings
    ]


def _record(group: Group, finding: Finding) -> dict[str, object]:
    """A counter's values have their own keys, because they are not always nanoseconds."""
    member = finding.member
    counter = finding.key if finding.key and finding.key.counter else None
    return {
        "node": member.node,
        "device": member.device or None,
        "gpu_uuid": member.gpu_uuid,
        "name": finding.name,
        "verdict": finding.verdict,
        "ratio": finding.ratio,
        "time_ns": None if counter else finding.value,
        "typical_ns": None if counter else finding.typical,
        "detail": finding.detail or None,
        "group": group.name,
        "setup": sentences.setup_differences(group, member) or None,
        "counter": counter.counter if counter else None,
        "unit": counter.unit if counter else None,
        "value": finding.value if counter else None,
        "typical": finding.typical if counter else None,
    }
