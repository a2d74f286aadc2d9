"""Describes a history and its changes in words."""

import math
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track.history import Point, SetupChange
from streamgauge.analysis.track.tracking import Change, Kind, Outcome, Timeline, Tracking
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, percent, quantity, ratio, short_list
from streamgauge.render.table import Span, Tone

_MIN_POINTS = 2 * MIN_LEVEL_POINTS  # A step needs a level on each side.
_VISIBLE_DIFFERENCE = 0.01

KINDS: dict[Kind, str] = {
    "step": "step",
    "provisional": "provisional step",
    "machine": "machine-related step",
    "drift": "drift",
}
# Why a measured loss at the newest commit is not a regression.
UNCONFIRMED: dict[Outcome | None, str] = {
    "too noisy": "it is too noisy to confirm",
    "like earlier spikes": "it had similar spikes before",
    "machine changed": "the machine changed too",
}


def history(tracking: Tracking) -> str:
    """Counts the changes of each kind."""
    steps = Counter(each.key.verdict(step.ratio) for each, step in tracking.changes("step"))
    commits = _commit_count(point for each in tracking.series for point in each.points)
    counts = {words: len(tracking.changes(kind)) for kind, words in KINDS.items() if kind != "step"}
    others = " and ".join(
        ", ".join(count(n, words) for words, n in counts.items() if n).rsplit(", ", 1)
    )
    if steps:
        parts = [f"{steps[v]:,} {v}" for v in ("slower", "faster") if steps[v]]
        parts += [f"{count(steps[v], 'counter')} {v}" for v in ("worse", "better") if steps[v]]
        text = f"The history has {count(steps.total(), 'step')} in {commits}: {', '.join(parts)}."
        return f"{text} It also has {others}." if others else text
    if others:
        return f"The history has {others} in {commits}."
    if all(map(is_too_short, tracking.timelines)):
        return f"Too little history to find steps: {commits}, but a case needs {_MIN_POINTS}."
    return f"No step was found in {commits}."


def is_too_short(timeline: Timeline) -> bool:
    return len(timeline.points) < _MIN_POINTS


def method(tracking: Tracking) -> str:
    order = "first-parent ancestry" if tracking.by_ancestry else "date"
    margin = f"{100 * tracking.margin:g}%"
    return (
        f"Commits are ordered by {order}. "
        f"Changes under {margin} are ignored, and noise can hide larger ones."
    )


def sources(tracking: Tracking) -> list[str]:
    """Describes each series. Only the first one on a CPU needs to say that this is not a GPU."""
    first_on_cpu = next((each for each in tracking.series if each.on_cpu), None)
    found = []
    for each in tracking.series:
        facts = [_commit_count(each.points)]
        facts += [f"{each.paired_points:,} paired"] if each.paired_points else []
        facts.append(count(sum(len(point.runs) for point in each.points), "run"))
        if days := sorted({date(point)[:10] for point in each.points} - {""}):
            facts.append(f"{days[0]} to {days[-1]}" if days[1:] else days[0])
        cpu = f"; {CPU_NOTE}" if each is first_on_cpu else "; CPU threads" if each.on_cpu else ""
        found.append(f"{each.name} ({', '.join(facts)}{cpu})")
    return found


def newest(timeline: Timeline, margin: float) -> Span:
    """Says how the newest commit compares with the level before it."""
    outcome, ratio = timeline.newest, timeline.newest_ratio
    if outcome in (None, "missing"):
        return Span("not measured", "warn" if outcome else "")
    if outcome == "slower":
        return Span("worse" if timeline.key.counter else "slower", "bad")
    if outcome == "faster":
        return Span("better" if timeline.key.counter else "faster", "good")
    if not ratio or outcome not in ("within noise", *UNCONFIRMED):
        return Span(f"no verdict ({outcome})", "warn")
    size, is_small = newest_size(timeline), max(ratio, 1 / ratio) <= 1 + margin
    if outcome == "within noise":
        return Span(f"{size}, {'within the margin' if is_small else 'but it may be noise'}")
    if outcome == "too noisy" and (is_small or not timeline.key.is_worse(ratio)):
        return Span(f"{size}, but noise could hide a slowdown", "warn")
    return Span(f"{size}, but {UNCONFIRMED[outcome]}", "warn")


def newest_size(timeline: Timeline) -> str:
    """Names the value that the size refers to, unless it is the level that the page draws."""
    size, reference = relative(timeline.newest_ratio or 1), timeline.reference or 0
    if math.isclose(reference, timeline.levels[-1].value, rel_tol=_VISIBLE_DIFFERENCE):
        return size
    return f"{size} against {quantity(reference, timeline.key.unit)}"


def detectable(timeline: Timeline) -> str:
    if timeline.judgement and timeline.detectable_ratio:
        # Several commits together can confirm a smaller change.
        scope = " in a single commit" if timeline.judgement.points > 1 else ""
        return relative(timeline.detectable_ratio) + scope
    if timeline.judgement:
        return f"unknown until it has {MIN_LEVEL_POINTS + 1} commits"
    return "unknown"


def relative(value: float) -> str:
    """Formats a ratio as a signed percentage, or as a factor if it is far from 1."""
    return percent(value - 1, signed=True) if 0.05 < value < 3 else ratio(value)


def date(point: Point) -> str:
    """Returns the date of the commit, or else that of its first run. It may be empty."""
    when = point.commit_date or point.date
    return when.isoformat(" ")[:16] if when else ""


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
    tone: Tone = "bad" if timeline.key.is_worse(change.ratio) else "good"
    return Span(relative(change.ratio), "warn" if change.kind == "machine" else tone)


def note(change: Change) -> str:
    if not change.window or machine_change(change):
        return cause(change)
    earliest, latest = map(label, change.window)
    window = f"may have started at any commit from {earliest} to {latest}"
    return "; ".join(filter(None, (cause(change), window)))


def cause(change: Change) -> str:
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
    return "; ".join(filter(None, parts))


def machine_change(change: Change) -> str:
    if change.common_shift:
        return "; ".join(change.common_shift.evidence)
    return setup_changes(change.setup_changes)


def setup_changes(changes: Iterable[SetupChange]) -> str:
    return short_list(list(dict.fromkeys(f"{c.key} {c.before} to {c.after}" for c in changes)))


def _commit_count(points: Iterable[Point]) -> str:
    return count(len({point.position for point in points}), "commit")
