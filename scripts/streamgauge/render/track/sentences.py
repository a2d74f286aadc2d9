"""Describes a history and its changes in words."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track.gate import Verdict
from streamgauge.analysis.track.history import Point, Series, SetupChange
from streamgauge.analysis.track.tracking import Change, Kind, Timeline, Tracking
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, percent, quantity, ratio, short_list
from streamgauge.render.table import Span, Tone

_MIN_POINTS = 2 * MIN_LEVEL_POINTS  # A step needs a level on each side.

_OTHER_KINDS: dict[Kind, str] = {
    "provisional": "provisional",
    "machine": "at a machine change",
    "drift": "drifting",
}


def headline(tracking: Tracking, verdict: Verdict) -> str:
    """For example, "2 steps in 200 commits: 1 slower, 1 faster; 1 provisional"."""
    steps = Counter(each.key.verdict(step.ratio) for each, step in tracking.changes("step"))
    commits = _commit_count(point for each in tracking.series for point in each.points)
    if all(map(is_too_short, tracking.timelines)):
        text = f"Too little history to find steps: {commits}, but a series needs {_MIN_POINTS}"
    elif steps:
        parts = [f"{steps[v]:,} {v}" for v in ("slower", "faster") if steps[v]]
        parts += [f"{count(steps[v], 'counter')} {v}" for v in ("worse", "better") if steps[v]]
        text = f"{count(steps.total(), 'step')} in {commits}: {', '.join(parts)}"
    else:
        text = f"No step in {commits}"
    others = {words: len(tracking.changes(kind)) for kind, words in _OTHER_KINDS.items()}
    text += "".join(f"; {n:,} {words}" for words, n in others.items() if n)
    return f"{text}; no verdict on the newest commit" if verdict.outcome == "cannot tell" else text


def is_too_short(timeline: Timeline) -> bool:
    return len(timeline.points) < _MIN_POINTS


def method(tracking: Tracking) -> str:
    order = "first-parent ancestry" if tracking.by_ancestry else "date"
    margin = f"{100 * tracking.margin:g}%"
    return (
        f"Commits are ordered by {order}. "
        f"Changes under {margin} are ignored, and noise can hide larger ones."
    )


def series(which: Series) -> str:
    runs = count(sum(len(point.runs) for point in which.points), "run")
    cpu_note = f"; {CPU_NOTE}" if which.on_cpu else ""
    paired = f", {which.paired_points:,} paired" if which.paired_points else ""
    return f"{which.name} ({_commit_count(which.points)}{paired}, {runs}{cpu_note})"


def case(timeline: Timeline) -> str:
    key = timeline.key
    return key.title if key.revision == 1 else f"{key.title} (revision {key.revision})"


def label(point: Point) -> str:
    """Returns the abbreviated commit, or the date if the run names no commit."""
    name = point.commit or f"{point.date:%Y-%m-%d %H:%M}"
    return (name[:8] if len(name) in (40, 64) else name) + ("+dirty" if point.dirty else "")


def commit(tracking: Tracking, point: Point) -> Span:
    """Returns the point's label, with a link if the commit has a web page."""
    url = tracking.commit_url.replace("{commit}", quote(point.commit or "", safe=""))
    return Span(label(point), link=quote(url, safe="%/:?&=#+;,@") if point.commit else "")


def size(timeline: Timeline, change: Change) -> Span:
    text = percent(change.ratio - 1, signed=True) if change.ratio < 3 else ratio(change.ratio)
    tone: Tone = "bad" if timeline.key.is_worse(change.ratio) else "good"
    return Span(text, "warn" if change.kind == "machine" else tone)


def levels(timeline: Timeline, change: Change) -> str:
    key = timeline.key
    text = f"{quantity(change.before, key.unit)} to {quantity(change.after, key.unit)}"
    return f"{text} (higher is better)" if key.higher_is_better else text


def note(change: Change) -> str:
    """Includes the commit's subject only if the change can be attributed to that one commit."""
    if text := machine_change(change):
        return f"in the same period: {text}" if change.kind == "drift" else text
    parts = []
    if change.unmeasured:
        parts.append(
            f"one of {change.unmeasured + 1:,} commits; {change.unmeasured:,} not measured"
        )
    elif change.kind != "drift" and not change.point.dirty:
        parts.append(change.point.subject)
    if change.point.dirty or change.previous.dirty:
        parts.append("measured with uncommitted changes")
    if change.window:
        earliest, latest = map(label, change.window)
        parts.append(f"may have started at any commit from {earliest} to {latest}")
    return "; ".join(filter(None, parts))


def machine_change(change: Change) -> str:
    if change.common_shift:
        return "; ".join(change.common_shift.evidence)
    return setup_changes(change.setup_changes)


def setup_changes(changes: Iterable[SetupChange]) -> str:
    return short_list(list(dict.fromkeys(f"{c.key} {c.before} to {c.after}" for c in changes)))


def _commit_count(points: Iterable[Point]) -> str:
    return count(len({point.position for point in points}), "commit")
