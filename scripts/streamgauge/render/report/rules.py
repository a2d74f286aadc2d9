"""The part of the report that shows the outcomes of the rules."""

from collections import Counter
from collections.abc import Sequence

from streamgauge.analysis.report.rules import BY_URGENCY, compare_rules
from streamgauge.render.document import Block, Paragraph, Preformatted, Section
from streamgauge.render.numbers import count
from streamgauge.render.report.device import MeasuredDevice, columns
from streamgauge.render.table import Cell, Column, Table, Tone
from streamgauge.results.model import Check, Status

_TONES: dict[Status, Tone] = {
    "fail": "bad",
    "inconclusive": "warn",
    "observed": "",
    "pass": "good",
    "skip": "muted",
}


def section(shown: Sequence[MeasuredDevice]) -> Section:
    """Shows each failure in full, and then every rule. It is empty if no rules were checked."""
    if not any(device.result.checks for device in shown):
        return Section()
    introduction = (
        "A device rule tests the device and its driver. A runtime rule tests streamgauge itself. "
        "Behaviour that the specification leaves open is only observed. Failures are listed first."
    )
    if len(shown) > 1:
        introduction += " Differences between devices follow. Hover over a skip to see its reason."
    blocks: list[Block] = [Paragraph.of(introduction, "muted")]
    for device, check in _failures(shown):
        blocks.append(Paragraph.of(f"How {check.id} failed on {device.label}:", "bad"))
        blocks.append(Preformatted(check.detail or "The result file does not say."))
    blocks += [_outcome_counts(shown), matrix(shown)]
    return Section(blocks, "Rules", id="all-rules", views=["page"])


def matrix(shown: Sequence[MeasuredDevice]) -> Table:
    """Has a row for each rule and a column for each device."""
    checked = [device for device in shown if device.result.checks]
    rules = compare_rules([device.result for device in checked])
    several = len(checked) > 1
    rows = [
        [
            Cell(rule.about.id, detail=rule.about.description),
            Cell(rule.about.subject),
            *(_outcome(check, brief=several) for check in rule.checks),
        ]
        for rule in rules
    ]
    caption = ""
    if several:
        differing = sum(rule.differs for rule in rules) or "none"
        caption = f"The devices differ on {differing} of {count(len(rules), 'rule')}."
    headings = [Column("Rule"), Column("Kind"), *columns(checked)]
    return Table(headings, rows, caption, id="rules", filter="Filter rules", stacked=True)


def _failures(shown: Sequence[MeasuredDevice]) -> list[tuple[MeasuredDevice, Check]]:
    return [(s, check) for s in shown for check in s.result.checks if check.status == "fail"]


def _outcome_counts(shown: Sequence[MeasuredDevice]) -> Table:
    checked = [device for device in shown if device.result.checks]
    counts = [Counter(check.status for check in device.result.checks) for device in checked]
    rows = [
        [
            Cell(status),
            *(Cell(f"{(n := of[status]):,}", n, _TONES[status] if n else "muted") for of in counts),
        ]
        for status in BY_URGENCY
        if any(of[status] for of in counts)
    ]
    headings = [Column("Outcome"), *columns(checked, numeric=True)]
    return Table(headings, rows, id="tally")


def _outcome(check: Check | None, *, brief: bool) -> Cell:
    """With `brief`, the detail of a pass or a skip is a tooltip, which keeps the column narrow."""
    if not check:
        return Cell("absent", tone="muted")
    detail = "" if check.status == "fail" else check.detail  # Failures are shown above the table.
    if brief and check.status in ("pass", "skip"):
        return Cell(check.status, tone=_TONES[check.status], hint=detail)
    return Cell(check.status, tone=_TONES[check.status], detail=detail)
