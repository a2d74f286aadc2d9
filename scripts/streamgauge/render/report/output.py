"""The report of one or more devices: a folder of files, and a summary in the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from streamgauge.render import page, parallel
from streamgauge.render.escape import markdown, printable
from streamgauge.render.figures import style
from streamgauge.render.formats.text import STYLES, rich_table
from streamgauge.render.report import (
    charts,
    error_figures,
    notices,
    range_figure,
    rule_tables,
    run_tables,
    sweep_figure,
)
from streamgauge.render.report.answers import Answer, Question
from streamgauge.render.report.families import FAMILIES, QUESTIONS, RULES
from streamgauge.render.report.subject import Subject
from streamgauge.render.table import Table
from streamgauge.render.terminal import Terminal

_MARKDOWN_ROOM = 45_000  # characters for the table; a comment on GitHub holds 65,536

_Answered = tuple[Question, list[tuple[Subject, Answer]]]


@dataclass(frozen=True, slots=True)
class _Section:
    """A family's answers and figures."""

    name: str
    answers: Sequence[_Answered]
    pictures: Sequence[style.Picture]


def write_report(shown: Sequence[Subject], folder: Path) -> Path:
    """Gives the path of index.html."""
    panels = charts.panels(shown, FAMILIES)
    sections = _sections(shown, panels)
    pictures = [picture for section in sections for picture in section.pictures]
    drawn = {name for panel in panels for name in panel.cases}
    drawn |= {r.case for s in shown for curve in s.curves.values() for r in curve.readings}
    answers = _answered(shown, QUESTIONS)
    cases = run_tables.cases(shown)
    values = {
        "shown": shown,
        "answers": answers if any(a.is_known for _, found in answers for _, a in found) else [],
        "anchors": _anchors(shown, sections),
        "glance": run_tables.glance(shown),
        "failures": notices.failures(shown),
        "cautions": notices.cautions(shown),
        "sections": sections,
        "pictures": pictures,
        "undrawn": len({name for subject in shown for name in subject.times} - drawn),
        "cases": cases,
        "first_cases": _fitted(cases),
        "tally": rule_tables.tally(shown),
        "rules": rule_tables.matrix(shown),
        "broken": [(s, c) for s in shown for c in s.result.checks if c.status == "fail"],
        "machines": run_tables.machines(shown),
    }
    html, markdown = (page.fill(f"report.{kind}", **values) for kind in ("html", "md"))
    return page.publish(folder, html, markdown, pictures)


def print_summary(shown: Sequence[Subject]) -> None:
    terminal = Terminal()
    terminal.print()
    terminal.print(rich_table(run_tables.measured(shown)))
    terminal.print()
    if len(shown) > 1:
        terminal.print(rich_table(run_tables.glance(shown)))
        terminal.print()
    for question, found in _answered(shown, [RULES] if len(shown) > 1 else QUESTIONS):
        if known := [(subject, answer) for subject, answer in found if answer.is_known]:
            terminal.print(question.text, style="bold")
        for subject, answer in known:
            words = f"{subject.label}: " * (len(shown) > 1) + answer.sentence
            line = Text(printable(words), STYLES[answer.tone])
            line.append(f" {answer.advice}".rstrip(), "dim" if subject.result.on_cpu else "cyan")
            terminal.print(Padding.indent(line, 2))
    terminal.print()
    for lines, colour in (
        (notices.cautions(shown), STYLES["warn"]),
        (notices.failures(shown), STYLES["bad"]),
    ):
        for text in lines:
            terminal.print(printable(text), style=colour)


def _answered(shown: Sequence[Subject], questions: Sequence[Question]) -> list[_Answered]:
    """Without the questions, and the devices, about which there is nothing to say."""
    every = [(q, [(s, a) for s in shown if (a := q.answer(s)).sentence]) for q in questions]
    return [(question, found) for question, found in every if found]


def _sections(shown: Sequence[Subject], panels: Sequence[charts.Panel]) -> list[_Section]:
    """One for each family that has a figure; those without an entry share the last."""
    pictures: dict[str, list[style.Picture]] = {family.name: [] for family in FAMILIES}
    others: list[style.Picture] = []
    jobs = [(panel.family, partial(_draw, shown, panel)) for panel in panels]
    jobs += [("timing", job) for job in error_figures.jobs(shown)]
    with style.styled():
        drawn = parallel.run_all([partial(_fields, job) for _, job in jobs])
    for (family, _), fields in zip(jobs, drawn, strict=True):
        pictures.get(family, others).append(style.Picture(*fields))
    sections = [_Section(f.name, _answered(shown, f.questions), pictures[f.name]) for f in FAMILIES]
    return [s for s in (*sections, _Section("other cases", [], others)) if s.pictures]


def _fields(draw: Callable[[], style.Picture]) -> tuple[str, str, bytes, bytes]:
    return astuple(draw())


def _draw(shown: Sequence[Subject], panel: charts.Panel) -> style.Picture:
    if isinstance(panel.chart, charts.Sweep):
        return sweep_figure.draw(shown, panel, panel.chart)
    return range_figure.draw(shown, panel, panel.chart)


def _anchors(shown: Sequence[Subject], sections: Sequence[_Section]) -> dict[str, str]:
    """Where on the page each question is answered in full, by its text."""
    anchors = {q.text: f"family-{section.name}" for section in sections for q, _ in section.answers}
    checked = any(subject.result.checks for subject in shown)
    return anchors | {RULES.text: "all-rules"} if checked else anchors


def _fitted(table: Table) -> Table:
    used = accumulate(sum(len(markdown(cell.text)) + 4 for cell in row) for row in table.rows)
    return replace(table, rows=table.rows[: sum(size <= _MARKDOWN_ROOM for size in used)])
