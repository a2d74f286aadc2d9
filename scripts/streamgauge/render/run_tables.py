"""The tables of a run's report."""

from collections.abc import Sequence

from streamgauge.analysis.summary import Summary, counter
from streamgauge.render.answers import QUESTIONS
from streamgauge.render.numbers import count, duration, percent, quantity
from streamgauge.render.subject import Subject, cpu_caption
from streamgauge.render.table import Cell, Column, Table, Tone
from streamgauge.results.model import Case, Check, Status

_STATUSES: dict[Status, Tone] = {  # in the order of the rows
    "fail": "bad",
    "inconclusive": "warn",
    "observed": "",
    "pass": "good",
    "skip": "muted",
}


def glance(shown: Sequence[Subject]) -> Table:
    """The first screen's answers, for more devices than sentences could hold."""
    rows = [
        [Cell(question.topic), *(Cell(a.brief, tone=a.tone) for a in map(question.answer, shown))]
        for question in QUESTIONS
    ]
    return Table([Column("Median"), *_columns(shown, numeric=True)], rows, cpu_caption(shown))


def cases(shown: Sequence[Subject]) -> Table:
    if len(shown) == 1:
        return cases_of(shown[0])
    every = {name: case for subject in shown for name, case in subject.result.cases.items()}
    roomy = len(shown) <= 4
    rows = [
        [
            Cell(name, detail=case.description if roomy else ""),
            *(_time_and_spread(subject, name) for subject in shown),
        ]
        for name, case in every.items()
    ]
    return Table([Column("Case"), *_columns(shown, numeric=True)], rows, cpu_caption(shown))


def cases_of(subject: Subject) -> Table:
    most = subject.sample_count
    rows = []
    for name, case in subject.result.cases.items():
        median, spread = _no_time(subject, name), Cell("")
        notes = [case.skip] if case.skip else _counters(case)
        if time := subject.times.get(name):
            median = Cell(duration(time.median), time.median)
            if time.is_noisy:
                spread = Cell(_spread(time), time.spread, "warn")
                notes.insert(0, _range(time))
            elif time.count > 1:
                spread = Cell(_spread(time), time.spread, detail=_range(time))
            if time.count < most:
                notes.append(f"only {count(time.count, 'sample')}")
        note = Cell("; ".join([*case.errors[:1], *notes]), tone="bad" if case.errors else "muted")
        rows.append([Cell(name, detail=case.description), median, spread, note])
    columns = [Column("Case"), Column("Median", True), Column("Spread", True), Column("Notes")]
    caption = f"{subject.flagged}, {subject.samples}"
    if not any(row[-1].text for row in rows):
        return Table(columns[:-1], [row[:-1] for row in rows], caption)
    return Table(columns, rows, caption)


def rules(shown: Sequence[Subject]) -> Table:
    """Failures first."""
    checked = [subject for subject in shown if subject.result.checks]
    outcomes = [{check.id: check for check in subject.result.checks} for subject in checked]
    every = {rule: check for found in outcomes for rule, check in found.items()}

    def urgency(rule: str) -> int:
        return min(list(_STATUSES).index(found[rule].status) for found in outcomes if rule in found)

    rows = [
        [
            Cell(rule, detail=every[rule].description),
            Cell(every[rule].subject),
            *(_outcome(found.get(rule)) for found in outcomes),
        ]
        for rule in sorted(every, key=urgency)
    ]
    return Table([Column("Rule"), Column("About"), *_columns(checked)], rows, cpu_caption(checked))


def machines(shown: Sequence[Subject]) -> Table:
    keys = {
        key: None
        for subject in shown
        for key, value in subject.result.context.items()
        if not isinstance(value, list | dict)
    }
    rows = [[Cell(key), *(Cell(subject.fact(key)) for subject in shown)] for key in keys]
    return Table([Column("Property"), *_columns(shown)], rows, cpu_caption(shown))


def _columns(shown: Sequence[Subject], *, numeric: bool = False) -> list[Column]:
    return [Column(subject.label, numeric) for subject in shown]


def _time_and_spread(subject: Subject, name: str) -> Cell:
    if not (time := subject.times.get(name)):
        return _no_time(subject, name)
    case = subject.result.cases[name]
    text = f"{duration(time.median)} {_spread(time)}".rstrip()
    if case.errors:
        return Cell(text, time.median, "bad", count(len(case.errors), "failure"))
    if time.is_noisy:
        return Cell(text, time.median, "warn", "\n".join([_range(time), *_counters(case)]))
    return Cell(text, time.median, detail="\n".join(_counters(case)))


def _no_time(subject: Subject, name: str) -> Cell:
    why = subject.why_no_time(name)
    return Cell(why, tone="bad" if why == "failed" else "muted")


def _spread(time: Summary) -> str:
    return "noisy" if time.is_noisy else "" if time.spread is None else f"±{percent(time.spread)}"


def _range(time: Summary) -> str:
    return f"{duration(time.low)} to {duration(time.high)}"


def _counters(case: Case) -> list[str]:
    return [
        f"{c.name.removesuffix(f'_{c.unit}')} "
        + quantity(value.median, c.unit, signed=c.better == "zero")
        for c in case.counters
        if (value := counter(case, c.name))
    ]


def _outcome(check: Check | None) -> Cell:
    if not check:
        return Cell("absent", tone="muted")
    detail = "" if check.status == "fail" else check.detail  # a failure's is too long for a cell
    return Cell(check.status, tone=_STATUSES[check.status], detail=detail)
