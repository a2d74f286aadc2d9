"""Builds the report of one or more devices, and writes it to a folder or to the terminal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from streamgauge.render.document import (
    Definitions,
    Document,
    Notices,
    Paragraph,
    Plot,
    Section,
    View,
)
from streamgauge.render.formats import text
from streamgauge.render.formats.folder import write_folder
from streamgauge.render.numbers import count
from streamgauge.render.report import notices, rules, tables
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.plots import layout
from streamgauge.render.report.plots.panel import Panel
from streamgauge.render.report.questions import Question
from streamgauge.render.table import Span

QUESTIONS = [rules.QUESTION]
_WRITTEN: tuple[View, ...] = ("summary", "page")  # The views of report.md and index.html.
_SPREAD = (
    "Each time is the median for one operation. The spread (±) is half the range of the samples. "
    "With ten or more samples, the range covers their middle 80%."
)


def write_report(shown: Sequence[MeasuredDevice], folder: Path) -> Path:
    """Writes index.html, report.md and the plots. Returns the path of index.html."""
    return write_folder(build(shown), folder)


def print_summary(shown: Sequence[MeasuredDevice]) -> None:
    # The text format would print the headline last, but this headline is only a title.
    print("\n" + text.render(replace(build(shown), headline="")), end="")


def build(shown: Sequence[MeasuredDevice]) -> Document:
    has_ours = any(_has_built_in_cases(device) for device in shown)
    questions = QUESTIONS if has_ours else [rules.QUESTION] * any(map(_has_rules, shown))
    on_devices = all(device.result.context.device for device in shown)
    devices = count(len(shown), "device" if has_ours or on_devices else "file")
    topic = "Streams and events on" if has_ours else f"Benchmarks {'on' if on_devices else 'of'}"
    panels = layout.panels(shown, FAMILIES)
    families = _family_sections(shown, panels)
    cases = tables.cases(shown)
    details = [
        Section([Paragraph.of(_SPREAD, "muted"), cases], "Cases", id="all-cases", views=["page"]),
        rules.section(shown),
        Section([tables.machines(shown)], "Machine", id="machine", views=["page"]),
    ]
    linked = [s for s in (*families, *details) if s.id and (s.content or s.plot_jobs)]
    listed = cases if has_ours else tables.with_descriptions(cases)
    return Document(
        headline=f"{topic} {shown[0].label if len(shown) == 1 else devices}",
        sources=[
            Paragraph([_name(shown, device, device.full_label), Span(device.origin, "muted")])
            for device in shown
        ],
        notes=[Notices(notices.failures(shown), "bad"), Notices(notices.cautions(shown))],
        sections=[
            _terminal_section(shown, questions),
            *_first_screen(shown, questions, {section.id for section in linked}),
            Section([Paragraph([Span(s.title, link=f"#{s.id}") for s in linked])], views=["page"]),
            Section([listed], count(len(cases.rows), "case"), views=["summary"], folded=True),
            *families,
            _omitted_cases(shown, panels),
            *details,
        ],
    )


def _has_built_in_cases(device: MeasuredDevice) -> bool:
    """Whether the result has a case that a question is about, even if that case has no time."""
    return any(
        question.answer(device).is_known or any(map(device.select, question.needs))
        for question in QUESTIONS
        if question is not rules.QUESTION
    )


def _has_rules(device: MeasuredDevice) -> bool:
    return rules.QUESTION.answer(device).is_known


def _first_screen(
    shown: Sequence[MeasuredDevice], questions: Sequence[Question], ids: set[str]
) -> list[Section]:
    """Answers in sentences for one device, or in a table for several. `ids` can be linked to."""
    if len(shown) > 1:
        return [
            Section([tables.brief_answers(shown, questions)], views=_WRITTEN),
            Section([rules.failure_list(shown)], views=["summary"]),
        ]
    targets: dict[str, str] = {}
    targets[rules.QUESTION.text] = rules.SECTION_ID
    links = {question: f"#{target}" for question, target in targets.items() if target in ids}
    answers = replace(_answers(shown, questions, links), id="answers")
    return [Section([answers], views=_WRITTEN)]


def _terminal_section(shown: Sequence[MeasuredDevice], questions: Sequence[Question]) -> Section:
    """The answers come last, so that they stay on the screen."""
    several = len(shown) > 1
    answers = _answers(shown, [rules.QUESTION] if several else QUESTIONS, {}, known_only=True)
    table = [tables.brief_answers(shown, questions)] if several else []
    return Section([tables.terminal_cases(shown), *table, answers], views=["terminal"])


def _family_sections(shown: Sequence[MeasuredDevice], panels: Sequence[Panel]) -> list[Section]:
    """Shows each family's answers and plots. The families without a module share a last section."""
    questions = {family.name: family.title for family in FAMILIES}
    jobs: dict[str, list[Callable[[], Plot]]] = {name: [] for name in (*questions, "other")}
    for panel in panels:
        jobs.get(panel.family, jobs["other"]).extend(panel.plot.jobs(shown, panel))
    other = "other cases" if any(jobs[name] for name in questions) else "Plots"
    return [
        Section(
            title=questions.get(name, other),
            id=f"family-{name}",
            views=_WRITTEN,
            plot_jobs=own,
        )
        for name, own in jobs.items()
        if own
    ]


def _omitted_cases(shown: Sequence[MeasuredDevice], panels: Sequence[Panel]) -> Section:
    plotted = {name for panel in panels for name in panel.cases}
    if not (omitted := {name for device in shown for name in device.times} - plotted):
        return Section()
    note = f"The plots leave out {count(len(omitted), 'case')}. The table below lists every case."
    return Section([Paragraph.of(note, "muted")], views=["page"])


def _answers(
    shown: Sequence[MeasuredDevice],
    questions: Sequence[Question],
    links: Mapping[str, str],
    *,
    known_only: bool = False,
) -> Definitions:
    """Leaves out the questions and the devices for which there is nothing to say."""
    entries = []
    for question in questions:
        paragraphs = [
            Paragraph(
                [
                    _name(shown, device, f"{device.label}:" if len(shown) > 1 else ""),
                    Span(answer.text, answer.tone),
                    Span(answer.advice, "muted" if device.result.on_cpu else "advice"),
                ]
            )
            for device in shown
            if (answer := question.answer(device)).text and (answer.is_known or not known_only)
        ]
        if paragraphs:
            entries.append((Span(question.text, link=links.get(question.text, "")), paragraphs))
    return Definitions(entries)


def _name(shown: Sequence[MeasuredDevice], device: MeasuredDevice, name: str) -> Span:
    return Span(name, bold=True, colour=device.colour if len(shown) > 1 else "")
