"""Builds the document for a bisection."""

from collections.abc import Iterator

from streamgauge.analysis.bisect.search import Bisection, NoSlowdownError
from streamgauge.analysis.compare.comparison import Row
from streamgauge.render.compare.sentences import interval, note
from streamgauge.render.document import Document, Paragraph, Preformatted
from streamgauge.render.numbers import duration, precise_ratio


def build(found: Bisection) -> Document:
    suspects = [Preformatted(f"{commit.sha} {commit.subject}") for commit in found.suspects]
    command = [Preformatted(found.command)] if found.command else []
    return Document(
        headline=_headline(found),
        notes=[*suspects, *map(Paragraph.of, _evidence(found)), *command],
        data={
            "outcome": found.outcome,
            "command": found.command or None,
            "name": found.step.name,
            "commit": found.culprit.sha if found.culprit else None,
            "previous_commit": found.before.sha,
            **_record(found.step),
            "suspects": [commit.sha for commit in found.suspects],
            "skipped": [commit.sha for commit in found.skipped],
            "merges": [commit.sha for commit in found.merges],
            "overall": _record(found.overall),
        },
    )


def build_without_search(ended: NoSlowdownError) -> Document:
    rows = sorted(ended.rows, key=lambda row: -(row.ratio or 0))
    return Document(
        headline="BAD compared with GOOD",
        notes=[Preformatted(f"{row.name}: {describe(row)}") for row in rows],
        data={
            "outcome": ended.outcome,
            "command": ended.command or None,
            "commit": None,
            "cases": [{"name": row.name, **_record(row)} for row in rows],
        },
    )


def describe(row: Row) -> str:
    parts = [row.verdict, note(row)]
    if row.ratio:
        ratio = f"ratio {precise_ratio(row.ratio)} (99% interval {interval(row)})"
        parts += [f"{duration(row.base)} to {duration(row.new)}", ratio]
    return ", ".join(filter(None, parts))


def _headline(found: Bisection) -> str:
    name = found.step.name
    if found.culprit:
        return f"This commit made {name} slower"
    if found.confirmed:
        return f"One of these commits made {name} slower, but only the last could be measured"
    return f"Cannot tell which commit made {name} slower. The search ended here"


def _evidence(found: Bisection) -> Iterator[str]:
    yield from (f"Merged by {merge}." for merge in reversed(found.merges))
    base = "its parent" if len(found.suspects) == 1 else found.before.sha[:10]
    yield f"Compared with {base}: {describe(found.step)}."
    yield f"BAD compared with GOOD: {describe(found.overall)}."
    if not found.confirmed:
        yield "The slowdown may be spread over many commits, or the duels may need more pairs:"
    elif found.remaining_ratio:
        ratio = precise_ratio(found.remaining_ratio)
        yield f"Other commits also changed the time, by a combined ratio of {ratio}."
    if found.confirmed and not found.culprit:
        yield "To tell which one it is, adapt --build or --bench to the skipped commits and run:"


def _record(row: Row) -> dict[str, object]:
    outcome = {key: getattr(row, key) for key in ("ratio", "low", "high", "verdict")}
    return {"base_ns": row.base, "new_ns": row.new, **outcome}
