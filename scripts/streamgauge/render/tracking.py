"""A history's findings in each of their formats."""

import json
from pathlib import Path

from streamgauge.analysis.track.tracking import Kind, Tracking
from streamgauge.render import timeline
from streamgauge.render import tracking_tables as tables
from streamgauge.render import tracking_words as words
from streamgauge.render.listing import print_tables, records_as_csv, shortened
from streamgauge.render.page import fill, publish

_LISTS: dict[Kind, str] = {
    "step": "steps",
    "provisional": "provisional",
    "machine": "machine_steps",
    "drift": "drifts",
}


def print_text(tracking: Tracking) -> None:
    changes = [tables.changes(tracking, kind) for kind in words.TITLES]
    print_tables(
        [f"series: {words.series(series)}" for series in tracking.series],
        [*changes, tables.rules(tracking), tables.marks(tracking)],
        [f"{words.headline(tracking)}.", *words.verdict(tracking), words.method(tracking)],
    )


def as_csv(tracking: Tracking) -> str:
    records = (tables.record(*found) for kind in _LISTS for found in tracking.changes(kind))
    return records_as_csv(records, tables.FIELDS, tables.NUMERIC)


def as_json(tracking: Tracking) -> str:
    records = {
        title: [tables.record(*found) for found in tracking.changes(kind)]
        for kind, title in _LISTS.items()
    }
    document: dict[str, object] = {
        title: [record for record in found if not record["counter"]]
        for title, found in records.items()
    }
    document["counters"] = [r for found in records.values() for r in found if r["counter"]]
    document["newest"] = {
        "commit": tracking.newest.commit,
        "regressions": tracking.regressions,
        "summary": " ".join(words.verdict(tracking)),
        "cases": [
            {"name": each.key.name, "counter": each.key.counter or None}
            | {"series": each.series.name, "outcome": each.newest}
            for each in tracking.timelines
            if each.newest
        ],
    }
    document["series"] = [
        {
            "name": series.name,
            "points": len(series.points),
            "dirty": [point.commit for point in series.points if point.dirty],
            "machine_changes": [
                {"commit": m.point.commit, "key": m.key, "before": m.before, "after": m.after}
                for m in series.setup_changes
            ],
        }
        for series in tracking.series
    ]
    document["rules"] = [
        {"id": turn.id, "series": series.name, "commit": turn.point.commit}
        | {"previous_commit": turn.previous.commit if turn.previous else None}
        | {"before": turn.before, "after": turn.after, "detail": turn.detail}
        for series in tracking.series
        for turn in series.rules
    ]
    document["order"] = "ancestry" if tracking.by_ancestry else "date"
    document |= {"margin": tracking.margin, "warnings": tracking.warnings}
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def as_markdown(tracking: Tracking) -> str:
    return fill("tracking.md", tracking=tracking, words=words, tables=tables, shortened=shortened)


def write_report(tracking: Tracking, folder: Path) -> Path:
    anchors = {(t.series, t.key): f"case-{i}" for i, t in enumerate(tracking.timelines)}
    html = fill(
        "tracking.html",
        tracking=tracking,
        words=words,
        tables=tables,
        svg=timeline,
        anchors=anchors,
    )
    return publish(folder, html, as_markdown(tracking), ())
