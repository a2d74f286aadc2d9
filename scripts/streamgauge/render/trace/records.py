"""The JSON and CSV output of `trace`."""

from dataclasses import asdict

from streamgauge.analysis.trace.findings import Finding
from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.document import Records
from streamgauge.render.trace import findings, sentences

_CSV_FIELDS = (
    *("name", "kind", "count", "total_ns", "median_ns", "share", "per_step", "per_step_ns"),
    "is_coarse",
)


def csv_records(profile: Profile) -> Records:
    return Records(_CSV_FIELDS, [asdict(cost) for cost in profile.costs])


def json_data(profile: Profile) -> dict[str, object]:
    trace, baseline = profile.trace, profile.baseline
    return {
        "summary": f"{sentences.headline(profile)[0]}. {sentences.summary(profile)}".strip(),
        "profiler": trace.profiler,
        "device_name": trace.device_name or None,
        "duration_ns": trace.duration_ns,
        "clock_tick_ns": profile.clock_tick_ns,
        "steps": profile.steps.count,
        "gpu_idle_ns": None if profile.why_no_idle else profile.gpu_idle_ns,
        "baseline_device_name": baseline[0].context.device_name if baseline else None,
        "calls": [asdict(cost) for cost in profile.costs],
        "findings": [_finding(profile, each) for each in profile.findings],
        "limits": [*sentences.limits(profile), sentences.baseline(profile)],
        "warnings": sentences.warnings(profile),
    }


def _finding(profile: Profile, finding: Finding) -> dict[str, object]:
    after = finding.aftermath
    return {
        "kind": finding.kind,
        "where": finding.where,
        "direction": finding.direction,
        "functions": finding.functions,
        "count": finding.count,
        "total_ns": finding.total_ns,
        "idle_ns": after.idle_ns if after else None,
        "explained_idle_ns": after.explained_ns if after else None,
        "text": f"{findings.title(finding)}: {findings.evidence(profile, finding)}",
        "fix": findings.fix(finding),
    }
