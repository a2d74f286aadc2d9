"""The data from which the scripts in `page/` draw the timelines.

The browser draws only the timelines on the screen. Drawing 300 of them with Matplotlib would take a
minute, and the reader could not zoom.
"""

import math
from collections.abc import Mapping
from functools import partial
from itertools import groupby

from streamgauge.analysis.track.gate import UNDECIDED
from streamgauge.analysis.track.history import Point, rank
from streamgauge.analysis.track.tracking import Change, Timeline, Tracking
from streamgauge.render.document import Widget
from streamgauge.render.escape import printable
from streamgauge.render.track import sentences
from streamgauge.render.track.links import Links

_Columns = Mapping[Point, int]  # Each point's index on the horizontal axis, which all series share.


def widget(tracking: Tracking, links: Links) -> Widget:
    ordered = sorted(tracking.timelines, key=_interest)
    by_series = {each: [t for t in ordered if t.series is each] for each in tracking.series}
    shown = [timeline for own in by_series.values() for timeline in own]
    return Widget(
        "track/page/timelines.html",
        {
            "by_series": by_series,
            "margin": tracking.margin,
            "links": links,
            "sentences": sentences,
            "data": partial(_data, tracking, shown, links),  # Only HTML needs to pay for this.
        },
    )


def _interest(timeline: Timeline) -> tuple[float, ...]:
    """Puts regressions first, then the cases without a verdict, the losses and the gains."""
    sign = -1 if timeline.key.higher_is_better else 1
    losses = [0, *(sign * math.log(change.ratio) for change in timeline.changes)]
    group = 0 if timeline.newest == "slower" else 1 if timeline.newest in UNDECIDED else 2
    newest_loss = timeline.judgement.shift if timeline.judgement and group < 2 else 0
    return group, -newest_loss, -max(losses), min(losses)


def _data(tracking: Tracking, shown: list[Timeline], links: Links) -> dict[str, object]:
    indexes = {each: i for i, each in enumerate(links.commits)}
    columns = {point: indexes[rank(point)] for each in tracking.series for point in each.points}
    points = {column: point for point, column in columns.items()}
    return {
        "commits": [
            {
                "id": name,
                "url": sentences.commit(tracking, points[i]).link,
                "subject": printable(points[i].subject),
                "date": sentences.date(points[i]),
                "dirty": points[i].dirty,
            }
            for i, name in enumerate(links.commits.values())
        ],
        "setupChanges": {
            printable(each.name): {
                columns[point]: printable(sentences.setup_changes(own))
                for point, own in groupby(each.setup_changes, lambda change: change.point)
            }
            for each in tracking.series
        },
        "timelines": [_timeline(each, columns, links) for each in shown],
    }


def _timeline(timeline: Timeline, columns: _Columns, links: Links) -> dict[str, object]:
    key = timeline.key
    readings = [""] * len(links.commits)
    for point in timeline.points:
        error = point.standard_error(key)
        permille = "" if error is None else f":{1000 * error:.0f}"
        readings[columns[point]] = f"{point.times[key]:.4g}{permille}"
    return {
        "case": links.cases[timeline],
        "series": printable(timeline.series.name),
        "unit": printable(key.unit),
        # This is most of the page. As one string, it is compact and is parsed only when drawn.
        "readings": ",".join(readings),
        "levels": [
            {
                "first": columns[level.first],
                "last": columns[level.last],
                "value": level.value,
                "noise": level.noise,
            }
            for level in timeline.levels
        ],
        "changes": [_change(timeline, change, columns) for change in timeline.changes],
        "detectable": timeline.detectable_value and min(timeline.detectable_value, 1e300),
    }


def _change(timeline: Timeline, change: Change, columns: _Columns) -> dict[str, object]:
    earliest, latest = change.window or (change.point, change.point)
    return {
        "kind": change.kind,
        "tone": sentences.size(timeline, change).tone,
        "previous": columns[change.previous],
        "at": columns[change.point],
        "earliest": columns[earliest],
        "latest": columns[latest],
        "before": change.before,
        "after": change.after,
    }
