"""The answers, the cases and the machines of a run's report, as tables."""

from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.numbers import count, duration, percent, quantity
from streamgauge.render.report.families import QUESTIONS
from streamgauge.render.report.subject import Subject, columns, cpu_caption
from streamgauge.render.table import Cell, Column, Table
from streamgauge.results.model import Case

_MOST_SKIPPED = 10


def glance(shown: Sequence[Subject]) -> Table:
    """The first screen's answers, for more devices than sentences could hold."""
    answers = [(question, [question.answer(s) for s in shown]) for question in QUESTIONS]
    rows = [
        [
            Cell(question.topic, hint=question.text),
            *(Cell(a.brief, tone=a.tone, hint=f"{a.sentence} {a.advice}".strip()) for a in found),
            Cell(", ".join(flag.name for flag in question.flags), tone="muted"),
        ]
        for question, found in answers
        if any(answer.sentence for answer in found)
    ]
    heads = [Column("Median"), *columns(shown, numeric=True), Column("CUDA's flag")]
    return Table(heads, rows, cpu_caption(shown))


def measured(shown: Sequence[Subject]) -> Table:
    """For a terminal: fewer counters, and only a count of the cases that every device skips."""
    table = cases(shown) if shown[1:] else cases_of(shown[0], narrow=True)
    skipped = _skipped(shown)
    rows = [row for row in table.rows if row[0].text not in skipped]
    if not rows or len(skipped) <= _MOST_SKIPPED:
        return table
    caption = f"{table.caption.rstrip('.')}; {count(len(skipped), 'skipped case')} not shown"
    return replace(table, rows=rows, caption=caption.removeprefix("; "))


def cases(shown: Sequence[Subject]) -> Table:
    if len(shown) == 1:
        return cases_of(shown[0])
    rows = [
        [
            Cell(name, detail=case.description),
            *(_time_and_spread(subject, name) for subject in shown),
        ]
        for name, case in _in_order(shown)
    ]
    return Table([Column("Case"), *columns(shown, numeric=True)], rows, cpu_caption(shown))


def cases_of(subject: Subject, *, narrow: bool = False) -> Table:
    rows = []
    for name, case in _in_order([subject]):
        median, spread = _no_time(subject, name), Cell("")
        notes = [case.skip] if case.skip else _counters(subject, case, judged_only=narrow)
        if time := subject.times.get(name):
            median = Cell(duration(time.median), time.median, hint=count(time.count, "sample"))
            if time.is_noisy:
                spread = Cell(_spread(time), time.spread, "warn")
                notes.insert(0, _range(time))
            elif time.count > 1:
                spread = Cell(_spread(time), time.spread, detail=_range(time))
            elif subject.sample_count > 1:
                spread = Cell("one sample", tone="muted")
        note = Cell("; ".join([*case.errors[:1], *notes]), tone="bad" if case.errors else "muted")
        rows.append([Cell(name, detail=case.description), median, spread, note])
    heads = [Column("Case"), Column("Median", True), Column("Spread", True), Column("Notes")]
    caption = f"{subject.flagged}, {subject.samples}"
    if not any(row[-1].text for row in rows):
        return Table(heads[:-1], [row[:-1] for row in rows], caption)
    return Table(heads, rows, caption)


def machines(shown: Sequence[Subject]) -> Table:
    keys = {
        key: None
        for subject in shown
        for key, value in subject.result.context.items()
        if not isinstance(value, list | dict)
    }
    rows = [[Cell(key), *(Cell(subject.fact(key)) for subject in shown)] for key in keys]
    return Table([Column("Property"), *columns(shown)], rows, cpu_caption(shown))


def _in_order(shown: Sequence[Subject]) -> list[tuple[str, Case]]:
    """As in the files, but with the cases that every device skips last."""
    every = {name: case for subject in shown for name, case in subject.result.cases.items()}
    skipped = _skipped(shown)
    return sorted(every.items(), key=lambda item: item[0] in skipped)


def _skipped(shown: Sequence[Subject]) -> set[str]:
    every = [case for subject in shown for case in subject.result.cases.values()]
    return {case.name for case in every} - {c.name for c in every if c.samples or c.errors}


def _time_and_spread(subject: Subject, name: str) -> Cell:
    if not (time := subject.times.get(name)):
        return _no_time(subject, name)
    case = subject.result.cases[name]
    text = f"{duration(time.median)} {_spread(time)}".rstrip()
    if case.errors:
        return Cell(text, time.median, "bad", count(len(case.errors), "failure"))
    detail = "\n".join(_counters(subject, case, judged_only=True))
    hint = f"{_range(time)} over {count(time.count, 'sample')}"
    return Cell(text, time.median, "warn" if time.is_noisy else "", detail, hint)


def _no_time(subject: Subject, name: str) -> Cell:
    why, case = subject.why_no_time(name), subject.result.cases.get(name)
    return Cell(why, tone="bad" if why == "failed" else "muted", hint=(case and case.skip) or "")


def _spread(time: Summary) -> str:
    return "noisy" if time.is_noisy else "" if time.spread is None else f"±{percent(time.spread)}"


def _range(time: Summary) -> str:
    return f"{duration(time.low)} to {duration(time.high)}"


def _counters(subject: Subject, case: Case, *, judged_only: bool) -> list[str]:
    return [
        (f"{c.name.removesuffix(f'_{c.unit}').replace('_', ' ')} " if c.name != c.unit else "")
        + quantity(value.median, c.unit, signed=c.better == "zero")
        for c in case.counters
        if (value := subject.values(c.name).get(case.name))
        and not (judged_only and c.better == "neither")
    ]
