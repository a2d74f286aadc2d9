"""The report of one or more devices: a folder of files, and a summary in the terminal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from streamgauge.render import error_figures, family_figures, notices, page, run_tables, style
from streamgauge.render.answers import QUESTIONS
from streamgauge.render.escape import markdown, printable
from streamgauge.render.subject import Subject
from streamgauge.render.table import TONE_STYLES, Table, to_terminal
from streamgauge.render.terminal import Terminal

_MARKDOWN_ROOM = 45_000  # characters for the table; a comment on GitHub holds 65,536


def write_report(shown: Sequence[Subject], folder: Path) -> Path:
    """Gives the path of index.html."""
    panels = family_figures.panels(shown)
    with style.styled():
        pictures = [family_figures.draw(shown, panel) for panel in panels]
        after = max((i + 1 for i, p in enumerate(panels) if p.family == "timing"), default=0)
        pictures[after:after] = error_figures.draw(shown)
    drawn = {name for panel in panels for name in panel.cases}
    drawn |= {r.case for s in shown for curve in s.curves.values() for r in curve.readings}
    answers = [(q, [(subject, q.answer(subject)) for subject in shown]) for q in QUESTIONS]
    cases = run_tables.cases(shown)
    values = {
        "shown": shown,
        "answers": answers if any(a.is_known for _, found in answers for _, a in found) else [],
        "glance": run_tables.glance(shown),
        "failures": notices.failures(shown),
        "cautions": notices.cautions(shown),
        "pictures": pictures,
        "undrawn": len({name for subject in shown for name in subject.times} - drawn),
        "cases": cases,
        "first_cases": _fitted(cases),
        "rules": run_tables.rules(shown),
        "broken": [(s, c) for s in shown for c in s.result.checks if c.status == "fail"],
        "machines": run_tables.machines(shown),
    }
    html, markdown = (page.fill(f"report.{kind}", **values) for kind in ("html", "md"))
    return page.publish(folder, html, markdown, pictures)


def _fitted(table: Table) -> Table:
    used = accumulate(sum(len(markdown(cell.text)) + 4 for cell in row) for row in table.rows)
    return replace(table, rows=table.rows[: sum(size <= _MARKDOWN_ROOM for size in used)])


def print_summary(shown: Sequence[Subject]) -> None:
    terminal = Terminal()
    for subject in shown:
        terminal.print()
        terminal.print(to_terminal(run_tables.cases_of(subject)))
        terminal.print()
        for question in QUESTIONS:
            if (answer := question.answer(subject)).is_known:
                terminal.print(question.text, style="bold")
                sentence = Text(printable(answer.sentence), TONE_STYLES[answer.tone])
                terminal.print(Padding.indent(sentence, 2))
    terminal.print()
    for lines, tone in ((notices.cautions(shown), "warn"), (notices.failures(shown), "bad")):
        for line in lines:
            terminal.print(printable(line), style=TONE_STYLES[tone])
