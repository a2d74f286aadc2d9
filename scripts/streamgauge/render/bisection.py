"""What a bisection found, in sentences and as JSON."""

import json
from collections.abc import Iterator

from streamgauge.analysis.bisect.search import Bisection
from streamgauge.analysis.compare.comparison import Row
from streamgauge.render import numbers
from streamgauge.render.comparison_words import ratio
from streamgauge.render.escape import printable


def as_text(found: Bisection) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(found))


def as_json(found: Bisection) -> str:
    document = {
        "name": found.step.name,
        "commit": found.culprit.sha if found.culprit else None,
        "previous_commit": found.before.sha,
        **_figures(found.step),
        "suspects": [commit.sha for commit in found.suspects],
        "skipped": [commit.sha for commit in found.skipped],
        "merges": [commit.sha for commit in found.merges],
        "overall": _figures(found.overall),
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _lines(found: Bisection) -> Iterator[str]:
    name = found.step.name
    if found.culprit:
        yield f"This commit made {name} slower:"
    elif found.confirmed:
        yield f"One of these commits made {name} slower; only the last could be measured:"
    else:
        yield f"No commit was shown to make {name} slower. The search ended at:"
    yield from (f"  {commit.sha} {commit.subject}" for commit in found.suspects)
    yield from (f"Merged by {merge}." for merge in reversed(found.merges))
    rival = "its parent" if len(found.suspects) == 1 else found.before.sha[:10]
    yield f"Against {rival}: {_measured(found.step)}."
    yield f"BAD against GOOD: {_measured(found.overall)}."
    if not found.confirmed:
        yield "The slowdown may be spread over many commits, or the duels may need more --pairs."
    elif found.remaining_ratio:
        others = ratio(found.remaining_ratio)
        yield f"Other commits changed it too, together by a ratio of {others}."


def _measured(row: Row) -> str:
    times = f"{numbers.duration(row.base)} to {numbers.duration(row.new)}"
    interval = f"99% interval {ratio(row.low)} to {ratio(row.high)}"
    return f"{row.verdict}, {times}, ratio {ratio(row.ratio)} ({interval})"


def _figures(row: Row) -> dict[str, object]:
    rest = {key: getattr(row, key) for key in ("ratio", "low", "high", "verdict")}
    return {"base_ns": row.base, "new_ns": row.new, **rest}
