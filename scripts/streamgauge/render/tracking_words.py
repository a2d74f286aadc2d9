"""A history's findings in sentences."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS
from streamgauge.analysis.track.history import Point, Series, SetupChange
from streamgauge.analysis.track.tracking import Change, Kind, Timeline, Tracking
from streamgauge.render.numbers import count, percent, quantity, ratio, short_list
from streamgauge.render.report.subject import CPU_NOTE

TITLES: dict[Kind, str] = {
    "step": "Steps",
    "provisional": "Provisional: too new to tell from a spike",
    "machine": "Steps where the machine changed, which no commit is blamed for",
    "drift": "Slow drift",
}


def headline(tracking: Tracking) -> str:
    """2 steps in 200 commits: 1 slower, 1 faster; 1 provisional."""
    ways = Counter(timeline.key.verdict(step.ratio) for timeline, step in tracking.changes("step"))
    commits = count(len({p.position for s in tracking.series for p in s.points}), "commit")
    if all(len(timeline.points) < 2 * MIN_LEVEL_POINTS for timeline in tracking.timelines):
        text = f"Too little history to find steps: {commits}, "
        text += f"where a series needs {2 * MIN_LEVEL_POINTS}"
    elif ways:
        parts = [f"{ways[way]:,} {way}" for way in ("slower", "faster") if ways[way]]
        parts += [
            f"{count(ways[way], 'counter')} {way}" for way in ("worse", "better") if ways[way]
        ]
        tally = ", ".join(parts)
        text = f"{count(ways.total(), 'step')} in {commits}: {tally}"
    else:
        text = f"No step in {commits}"
    others: dict[Kind, str] = {
        "provisional": "provisional",
        "machine": "at a change of machine",
        "drift": "drifting",
    }
    sizes = {words: len(tracking.changes(kind)) for kind, words in others.items()}
    return text + "".join(f"; {n:,} {words}" for words, n in sizes.items() if n)


def verdict(tracking: Tracking) -> list[str]:
    """How the newest commit fares, and what could not be judged."""
    newest = f"The newest commit, {label(tracking.newest)},"
    outcomes = [timeline.newest for timeline in tracking.timelines if not timeline.key.counter]
    judged = sum(outcome not in (None, "too little history") for outcome in outcomes)
    if tracking.regressions:
        lines = [f"{newest} regresses: {short_list(tracking.regressions)}."]
    elif judged:
        lines = [f"{newest} shows no regression in {count(judged, 'case')}."]
    else:
        lines = [f"{newest} was not judged."]
    doubts = {
        "too little history": f"Too little history to judge {{}}: it takes "
        f"{MIN_LEVEL_POINTS} earlier "
        "commits in the same series.",
        "like earlier spikes": "Off its level, but no more than its earlier spikes: {}. "
        "Further runs of this commit would decide.",
        "machine changed": "Off its level since the machine changed, so not judged: {}.",
    }
    for outcome, sentence in doubts.items():
        if names := list(dict.fromkeys(t.key.title for t in tracking.judged(outcome))):
            lines.append(sentence.format(short_list(names)))
    if dirty := sum(point.dirty for series in tracking.series for point in series.points):
        lines.append(f"Measured in a dirty tree, and marked +dirty: {count(dirty, 'commit')}.")
    return lines


def method(tracking: Tracking) -> str:
    order = "first-parent ancestry" if tracking.by_ancestry else "date"
    return f"Ordered by {order}. Changes under {100 * tracking.margin:g}% are not reported."


def series(which: Series) -> str:
    runs = sum(len(point.runs) for point in which.points)
    size = f"{count(len({p.position for p in which.points}), 'commit')}, {count(runs, 'run')}"
    return f"{which.name} ({size}{'; ' + CPU_NOTE if which.on_cpu else ''})"


def case(timeline: Timeline) -> str:
    key = timeline.key
    return key.title if key.revision == 1 else f"{key.title} (revision {key.revision})"


def label(point: Point) -> str:
    name = point.commit or f"{point.date:%Y-%m-%d %H:%M}"
    return (name[:8] if len(name) in (40, 64) else name) + "+dirty" * point.dirty


def link(tracking: Tracking, point: Point) -> str:
    """Empty if there is nowhere to link to."""
    url = tracking.commit_url.replace("{commit}", quote(point.commit or "", safe=""))
    return quote(url, safe="%/:?&=#+;,@") if point.commit else ""


def size(change: Change) -> str:
    return percent(change.ratio - 1, signed=True) if change.ratio < 3 else ratio(change.ratio)


def levels(timeline: Timeline, change: Change) -> str:
    key = timeline.key
    text = f"{quantity(change.before, key.unit)} to {quantity(change.after, key.unit)}"
    return text + ", where higher is better" * key.higher_is_better


def is_range(change: Change) -> bool:
    return change.kind == "drift" or bool(change.unmeasured)


def place(change: Change) -> str:
    """A commit, or a range as git writes it."""
    return f"{label(change.previous)}.." * is_range(change) + label(change.point)


def remark(change: Change) -> str:
    """The commit's subject only where that commit is the one to look at."""
    if change.setup_changes:
        return "meanwhile, " * (change.kind == "drift") + marks(change.setup_changes)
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
        parts.append(f"noise allows {' to '.join(map(label, change.window))}")
    return "; ".join(filter(None, parts))


def marks(found: Iterable[SetupChange]) -> str:
    return short_list(list(dict.fromkeys(f"{m.key} {m.before} to {m.after}" for m in found)))
