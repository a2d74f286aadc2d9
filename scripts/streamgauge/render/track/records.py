"""The JSON and CSV output of `track`."""

from dataclasses import asdict

from streamgauge.analysis.common_shift import CommonShift
from streamgauge.analysis.track.counts import changed
from streamgauge.analysis.track.gate import Verdict
from streamgauge.analysis.track.history import RuleTransition, Series
from streamgauge.analysis.track.tracking import Change, Kind, Outcome, Timeline, Tracking
from streamgauge.render import counts
from streamgauge.render.document import Records
from streamgauge.render.track import sentences
from streamgauge.render.track.verdict import CAVEATS, Invocation, lines

_CSV_FIELDS = (
    *("name", "commit", "previous_commit", "ratio", "kind", "series", "revision", "before_ns"),
    *("after_ns", "unmeasured", "earliest_commit", "latest_commit", "dirty", "machine_change"),
    *("counter", "unit", "before", "after", "verdict"),
)
_JSON_LISTS: dict[Kind, str] = {
    "step": "steps",
    "provisional": "provisional",
    "machine": "machine_steps",
    "drift": "drifts",
}
# Scripts may match the text of `newest.summary`, so it keeps the wording of release 0.1.
_SUMMARY_CAVEATS: dict[Outcome, str] = CAVEATS | {
    "like earlier spikes": "Off its level, but no more than its earlier spikes: {}. "
    "Further runs of this commit would decide.",
    "machine changed": "Off its level since the machine changed, so not judged: {}.",
}


def csv_records(tracking: Tracking) -> Records:
    return Records(_CSV_FIELDS, _changes(tracking))


def json_data(tracking: Tracking, verdict: Verdict, invocation: Invocation) -> dict[str, object]:
    changes = _changes(tracking)
    return {
        **{
            key: [each for each in changes if each["kind"] == kind and not each["counter"]]
            for kind, key in _JSON_LISTS.items()
        },
        "counters": [each for each in changes if each["counter"]],
        "newest": {
            "commit": tracking.newest.commit,
            "outcome": verdict.outcome,
            "regressions": verdict.failures(),
            "upper_bound": verdict.upper_bound,
            "summary": " ".join(lines(tracking, verdict, invocation, _SUMMARY_CAVEATS)),
            "common_shifts": [_common_shift(*each) for each in tracking.common_shifts.items()],
            "cases": [_newest(each) for each in tracking.timelines if each.newest],
        },
        "series": [_series(series) for series in tracking.series],
        "rules": [_rule(series, rule) for series in tracking.series for rule in series.rules],
        "counts": [
            {"series": series.name, "commit": point.commit, **counts.record(change)}
            for series in tracking.series
            for point, change in changed(series)
        ],
        "order": "ancestry" if tracking.by_ancestry else "date",
        "margin": tracking.margin,
        "warnings": tracking.warnings,
    }


def _changes(tracking: Tracking) -> list[dict[str, object]]:
    return [_change(*found) for kind in _JSON_LISTS for found in tracking.changes(kind)]


def _change(timeline: Timeline, change: Change) -> dict[str, object]:
    """A counter's values have their own keys, because they are not always nanoseconds."""
    key = timeline.key
    earliest, latest = change.window or (change.point, change.point)
    return {
        "name": key.name,
        "commit": change.point.commit,
        "previous_commit": change.previous.commit,
        "ratio": change.ratio,
        "kind": change.kind,
        "series": timeline.series.name,
        "revision": key.revision,
        "before_ns": None if key.counter else change.before,
        "after_ns": None if key.counter else change.after,
        "unmeasured": change.unmeasured,
        "earliest_commit": earliest.commit,
        "latest_commit": latest.commit,
        "dirty": change.point.dirty or change.previous.dirty,
        "machine_change": sentences.machine_change(change) or None,
        "counter": key.counter or None,
        "unit": key.unit if key.counter else None,
        "before": change.before if key.counter else None,
        "after": change.after if key.counter else None,
        "verdict": key.verdict(change.ratio),
    }


def _newest(timeline: Timeline) -> dict[str, object]:
    return {
        "name": timeline.key.name,
        "counter": timeline.key.counter or None,
        "series": timeline.series.name,
        "outcome": timeline.newest,
        "detectable": timeline.detectable,
        "upper_bound": timeline.upper_bound,
    }


def _common_shift(series: Series, shift: CommonShift) -> dict[str, object]:
    return {"series": series.name, **asdict(shift)}


def _series(series: Series) -> dict[str, object]:
    return {
        "name": series.name,
        "points": len(series.points),
        "paired_points": series.paired_points,
        "dirty": [point.commit for point in series.points if point.dirty],
        "machine_changes": [
            {"commit": c.point.commit, "key": c.key, "before": c.before, "after": c.after}
            for c in series.setup_changes
        ],
    }


def _rule(series: Series, rule: RuleTransition) -> dict[str, object]:
    return {
        "id": rule.id,
        "series": series.name,
        "commit": rule.point.commit,
        "previous_commit": rule.previous.commit if rule.previous else None,
        "before": rule.before,
        "after": rule.after,
        "detail": rule.detail,
    }
