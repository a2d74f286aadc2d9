"""The JSON and CSV output of a comparison."""

from dataclasses import asdict

from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.analysis.compare.conclusion import Conclusion
from streamgauge.analysis.compare.groups import family_geomean
from streamgauge.render import counts
from streamgauge.render.document import Records

_CSV_FIELDS = (
    *("name", "base_ns", "new_ns", "ratio", "low", "high", "verdict", "reason", "detail"),
    *("counter", "base", "new"),
)


def csv_records(comparison: Comparison) -> Records:
    rows = [*map(_record, comparison.rows + comparison.counters)]
    return Records(_CSV_FIELDS, [*rows, *map(counts.csv_record, comparison.counts)])


def json_data(comparison: Comparison, conclusion: Conclusion) -> dict[str, object]:
    median, noisiest = comparison.detectable or (None, None)
    return {
        "outcome": conclusion.outcome,
        "bound": conclusion.bound,
        "reasons": conclusion.reasons,
        "command": conclusion.command or None,
        "common_shift": comparison.common_shift and asdict(comparison.common_shift),
        "metric": comparison.metric,
        "rows": [_record(row) for row in comparison.rows],
        "geomean": comparison.geomean,
        "family_geomean": family_geomean(comparison),
        "counters": [_record(row) for row in comparison.counters],
        "counts": list(map(counts.record, comparison.counts)),
        "mode": comparison.mode,
        "margin": comparison.margin,
        "detectable": {"median": median, "noisiest": noisiest},
        "seconds": comparison.seconds,
        "base": _side(comparison.base),
        "new": _side(comparison.new),
        "differences": [asdict(difference) for difference in comparison.differences],
        "rules": [asdict(rule) for rule in comparison.rules],
        "warnings": comparison.warnings,
    }


def _side(side: Side) -> dict[str, object]:
    return {key: getattr(side, key) for key in ("label", "runs", "processes", "on_cpu")} | {
        "device_name": side.context.device_name or None,
        "driver": side.driver or None,
        "dates": [date.isoformat() for date in side.dates],
    }


def _record(row: Row) -> dict[str, object]:
    """A counter's values have their own keys, because they are not always nanoseconds."""
    values: dict[str, object] = {"base_ns": row.base, "new_ns": row.new}
    if counter := row.counter:
        values = {"counter": counter.name, "unit": counter.unit, "better": counter.better}
        values |= {"base": row.base, "new": row.new}
    keys = ("ratio", "low", "high", "verdict", "detectable", "reason", "pairs", "budget")
    outcome = {key: getattr(row, key) for key in keys}
    return {"name": row.name, **values, **outcome, "detail": row.detail or None}
