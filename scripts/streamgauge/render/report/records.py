"""The JSON output of `run` and `report`."""

from collections.abc import Sequence

from streamgauge.render.report import findings, key_costs, notices, status
from streamgauge.render.report.device import MeasuredDevice


def data(shown: Sequence[MeasuredDevice]) -> dict[str, object]:
    return {
        "outcome": status.outcome(shown),
        "headline": status.headline(shown),
        "findings": [
            {
                "kind": finding.kind,
                "name": finding.name,
                "ratio": finding.cost.ratio if finding.cost else None,
                "text": findings.sentence(finding),
                "device": device.label,
            }
            for device in shown
            for finding in device.health.findings
        ],
        "advice": [
            {
                "action": advice.change.action,
                "saved_ns": advice.saved_ns,
                "cases": [advice.change.with_it, advice.change.without_it],
                "text": key_costs.recommendation([advice]),
                "device": device.label,
            }
            for device in shown
            for advice in device.advice
        ],
        "warnings": notices.cautions(shown),
        "devices": [_device(device) for device in shown],
    }


def _device(device: MeasuredDevice) -> dict[str, object]:
    speed = device.health.speed
    return {
        "device": device.label,
        "file": device.result.source,
        "outcome": device.health.outcome,
        "reference": {"kind": speed.kind, "text": status.reference(device)},
        "cases": [
            {
                "name": name,
                "time_ns": time.median,
                "reference_ns": cost.reference_ns if (cost := speed.costs.get(name)) else None,
                "limit": cost.limit if cost else None,
                "verdict": cost.verdict if cost else None,
            }
            for name, time in device.times.items()
        ],
    }
