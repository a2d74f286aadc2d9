"""Shows the exact counts from traces, for `compare` and `track`."""

from collections.abc import Sequence

from streamgauge.analysis.counts import CountChange, having
from streamgauge.render.document import Section
from streamgauge.render.numbers import count
from streamgauge.render.table import Cell, Column, Table, Tone

COLUMNS = [
    Column("Case"),
    Column("Verdict"),
    *(Column(t, numeric=True) for t in ("Before", "After")),
]

_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "inconclusive": "warn"}


def clause(changes: Sequence[CountChange]) -> str:
    """Names the counts that rose or, if none did, says whether all could be judged."""
    if worse := having(changes, "worse"):
        return " and ".join(worse)
    if unsure := sum(each.verdict == "inconclusive" for each in changes):
        return f"{count(unsure, 'count')} could not be judged"
    return "no count rose" * bool(changes)


def section(changes: Sequence[CountChange]) -> Section:
    table = Table(COLUMNS, list(map(cells, changes)), id="counts", stacked=True)
    return Section([table], "Calls counted in traces")


def cells(change: CountChange) -> list[Cell]:
    return [
        Cell(change.name, detail=f"per {change.per}"),
        Cell(change.verdict, tone=_TONES.get(change.verdict, "")),
        Cell(str(change.before or "")),
        Cell(str(change.after or "")),
    ]


def record(change: CountChange) -> dict[str, object]:
    return {
        "name": change.name,
        "verdict": change.verdict,
        "per": change.per,
        "before": change.before.each if change.before else None,
        "after": change.after.each if change.after else None,
        "detail": change.doubt or None,
    }


def csv_record(change: CountChange) -> dict[str, object]:
    """Uses the columns of a counter. Its values are the means over the steps."""
    return {
        "name": change.name,
        "counter": "count",
        "verdict": change.verdict,
        "detail": change.doubt,
        "base": change.before.mean if change.before else None,
        "new": change.after.mean if change.after else None,
    }
