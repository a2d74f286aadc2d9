"""Builds the document for a bisection."""

from collections.abc import Iterator

from streamgauge.analysis.bisect.search import Bisection
from streamgauge.analysis.compare.comparison import Row
from streamgauge.render.compare.sentences import interval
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
    yield f"Compared with {base}: {_describe(found.step)}."
    yield f"BAD compared with GOOD: {_describe(found.overall)}."
    if not found.confirmed:
        yield "The slowdown may be spread over many commits, or the duels may need more pairs:"
    elif found.remaining_ratio:
        ratio = precise_ratio(found.remaining_ratio)
        yield f"Other commits also changed the time, by a combined ratio of {ratio}."
    if found.confirmed and not found.culprit:
        yield "To tell which one it is, adapt --build or --bench to the skipped commits and run:"


def _describe(row: Row) -> str:
    times = f"{duration(row.base)} to {duration(row.new)}"
    ratio = f"ratio {precise_ratio(row.ratio)} (99% interval {interval(row)})"
    return f"{row.verdict}, {times}, {ratio}"


def _record(row: Row) -> dict[str, object]:
    outcome = {key: getattr(row, key) for key in ("ratio", "low", "high", "verdict")}
    return {"base_ns": row.base, "new_ns": row.new, **outcome}
