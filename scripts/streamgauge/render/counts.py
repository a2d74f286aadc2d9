"""Shows the exact counts from traces, for `compare` and `track`."""

from streamgauge.analysis.counts import CountChange
from streamgauge.render.table import Cell, Column, Tone

TITLE = "Calls counted in traces"
COLUMNS = [
    Column("Case"),
    Column("Verdict"),
    *(Column(t, numeric=True) for t in ("Before", "After")),
]

_TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "inconclusive": "warn"}


def cells(change: CountChange) -> list[Cell]:
    return [
        Cell(change.name, detail=f"per {change.before.per}"),
        Cell(change.verdict, tone=_TONES.get(change.verdict, "")),
        Cell(str(change.before)),
        Cell(str(change.after or "")),
    ]


def record(change: CountChange) -> dict[str, object]:
    return {
        "name": change.name,
        "verdict": change.verdict,
        "per": change.before.per,
        "before": change.before.each,
        "after": change.after.each if change.after else None,
        "detail": change.doubt or None,
    }
