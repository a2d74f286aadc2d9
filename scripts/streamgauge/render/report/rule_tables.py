"""The rules of a run's report, device by device."""

from collections import Counter
from collections.abc import Sequence

from streamgauge.analysis.report.answers import URGENCY, compared_rules
from streamgauge.render.numbers import count
from streamgauge.render.report.subject import Subject, columns, cpu_caption
from streamgauge.render.table import Cell, Column, Table, Tone
from streamgauge.results.model import Check, Status

_TONES: dict[Status, Tone] = {
    "fail": "bad",
    "inconclusive": "warn",
    "observed": "",
    "pass": "good",
    "skip": "muted",
}


def tally(shown: Sequence[Subject]) -> Table:
    """How many rules had each outcome."""
    checked = [subject for subject in shown if subject.result.checks]
    counts = [Counter(check.status for check in subject.result.checks) for subject in checked]
    rows = [
        [
            Cell(status),
            *(Cell(f"{(n := of[status]):,}", n, _TONES[status] if n else "muted") for of in counts),
        ]
        for status in URGENCY
        if any(of[status] for of in counts)
    ]
    return Table([Column("Outcome"), *columns(checked, numeric=True)], rows, cpu_caption(checked))


def matrix(shown: Sequence[Subject]) -> Table:
    """Beside other devices, a cell is one word and its detail is a hint."""
    checked = [subject for subject in shown if subject.result.checks]
    rules = compared_rules([subject.result for subject in checked])
    several = len(checked) > 1
    rows = [
        [
            Cell(rule.about.id, detail=rule.about.description),
            Cell(rule.about.subject),
            *(_outcome(check, brief=several) for check in rule.checks),
        ]
        for rule in rules
    ]
    caption = cpu_caption(checked)
    if several:
        differing = sum(rule.differs for rule in rules) or "none"
        caption = f"The devices differ on {differing} of {count(len(rules), 'rule')}. {caption}"
    return Table([Column("Rule"), Column("About"), *columns(checked)], rows, caption.rstrip())


def _outcome(check: Check | None, *, brief: bool) -> Cell:
    if not check:
        return Cell("absent", tone="muted")
    detail = "" if check.status == "fail" else check.detail  # a failure's is too long for a cell
    if brief and check.status in ("pass", "skip"):
        return Cell(check.status, tone=_TONES[check.status], hint=detail)
    return Cell(check.status, tone=_TONES[check.status], detail=detail)
