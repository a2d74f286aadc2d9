"""The part of the report that shows the outcomes of the rules."""

from collections import Counter
from collections.abc import Sequence

from streamgauge.analysis.report.rules import BY_URGENCY, compare_rules, count_outcomes
from streamgauge.render.document import Block, Notices, Paragraph, Preformatted, Section
from streamgauge.render.numbers import count, short_list
from streamgauge.render.report.device import MeasuredDevice, columns, cpu_caption
from streamgauge.render.report.questions import Answer, Question
from streamgauge.render.table import Cell, Column, Span, Table, Tone
from streamgauge.results.model import Check, Status

SECTION_ID = "all-rules"

_MAX_SUMMARY_FAILURES = 20
_WORDS: dict[Status, str] = {
    "fail": "failed",
    "pass": "passed",
    "inconclusive": "inconclusive",
    "observed": "only observed",
    "skip": "skipped",
}
_TONES: dict[Status, Tone] = {
    "fail": "bad",
    "inconclusive": "warn",
    "observed": "",
    "pass": "good",
    "skip": "muted",
}


def _do_they_hold(device: MeasuredDevice) -> Answer:
    counts = count_outcomes(device.result)
    if not counts:
        if device.result.context.checks_error:
            return Answer("Unknown: the checks could not run.", "unknown", "warn")
        return Answer("Unknown: the checks were not run.", "not checked", "muted")
    details = " ".join(
        f"{kind.capitalize()} rules: "
        + ", ".join(f"{n} {word}" for status, word in _WORDS.items() if (n := of[status]))
        + "."
        for kind, of in counts.items()
    )
    if failed := [check.id for check in device.result.checks if check.status == "fail"]:
        brief = ", ".join(count(of["fail"], f"{k} rule") for k, of in counts.items() if of["fail"])
        return Answer(f"No: {short_list(failed)} failed. {details}", f"{brief} failed", "bad")
    if not any(of["pass"] for of in counts.values()):
        return Answer(f"Unknown: no rule passed or failed. {details}", "undecided", "warn")
    if any(of["inconclusive"] for of in counts.values()):
        return Answer(f"None failed, but some were inconclusive. {details}", "none failed", "warn")
    return Answer(f"Yes. {details}", "all hold", "good")


QUESTION = Question("Do the rules hold?", "Rules", _do_they_hold, is_about_cost=False)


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
        failure = Span(f"{check.id} failed on {device.label}.", "bad")
        blocks.append(Paragraph([failure, Span(check.description)]))
        if check.detail:
            blocks.append(Preformatted(check.detail))
    if len(shown) > 1:
        blocks.append(_outcome_counts(shown))
    return Section([*blocks, matrix(shown)], "Rules", id=SECTION_ID, views=["page"])


def failure_list(shown: Sequence[MeasuredDevice]) -> Notices:
    failures = _failures(shown)[:_MAX_SUMMARY_FAILURES]
    return Notices([f"{check.id} failed on {device.label}." for device, check in failures], "bad")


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
    caption = cpu_caption(checked)
    if several:
        differing = sum(rule.differs for rule in rules) or "none"
        caption = f"The devices differ on {differing} of {count(len(rules), 'rule')}. {caption}"
    headings = [Column("Rule"), Column("Kind"), *columns(checked)]
    return Table(headings, rows, caption.rstrip(), id="rules", filter="Filter rules")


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
    return Table(headings, rows, cpu_caption(checked), id="tally")


def _outcome(check: Check | None, *, brief: bool) -> Cell:
    """With `brief`, the detail of a pass or a skip is a tooltip, which keeps the column narrow."""
    if not check:
        return Cell("absent", tone="muted")
    detail = "" if check.status == "fail" else check.detail  # Failures are shown above the table.
    if brief and check.status in ("pass", "skip"):
        return Cell(check.status, tone=_TONES[check.status], hint=detail)
    return Cell(check.status, tone=_TONES[check.status], detail=detail)
