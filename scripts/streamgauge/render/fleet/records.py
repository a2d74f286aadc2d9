"""The JSON and CSV output of `fleet`."""

from streamgauge.analysis.fleet.outliers import Finding, Fleet, Group
from streamgauge.render.document import Records
from streamgauge.render.fleet import sentences

_CSV_FIELDS = (
    *("node", "device", "gpu_uuid", "name", "verdict", "ratio", "time_ns", "typical_ns"),
    *("detail", "group", "setup", "counter", "unit", "value", "typical"),
)


def csv_records(fleet: Fleet) -> Records:
    return Records(_CSV_FIELDS, _outliers(fleet))


def json_data(fleet: Fleet) -> dict[str, object]:
    return {
        "outliers": _outliers(fleet),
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
