"""The report's tables of cases and machines."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from streamgauge.analysis.metrics import is_independent
from streamgauge.analysis.report.key_costs import KEY_COSTS
from streamgauge.analysis.report.speed import Verdict
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.render.document import Block, Paragraph
from streamgauge.render.numbers import count, duration, percent, quantity, ratio
from streamgauge.render.report.device import MeasuredDevice, columns
from streamgauge.render.table import Cell, Column, Table, Tone
from streamgauge.results.model import Case, Counter

_MAX_TERMINAL_ROWS = 15
_TONES: dict[Verdict, Tone] = {
    "slower": "bad",
    "unconfirmed": "warn",
    "noisy": "muted",
    "too fast": "warn",
    "within": "",
}


def terminal_cases(shown: Sequence[MeasuredDevice], *, verbose: bool) -> list[Block]:
    """Lists every case if `verbose`, and otherwise a few of those that are not key costs."""
    table = _side_by_side(shown) if len(shown) > 1 else _one_device(shown[0], judged_only=True)
    if verbose:
        return [table]
    keys = {key.case for key in KEY_COSTS}
    others = [row for row in table.rows if row[0].text not in keys]
    if len(others) <= _MAX_TERMINAL_ROWS:
        return [replace(table, rows=others).without_empty_columns()]
    first = others[:_MAX_TERMINAL_ROWS] if len(others) == len(table.rows) else []
    omitted = count(len(others) - len(first), "more case")
    note = Paragraph.of(f"The report and --verbose show {omitted}.", "muted")
    return [replace(table, rows=first).without_empty_columns(), note]


def cases(shown: Sequence[MeasuredDevice]) -> Table:
    table = _side_by_side(shown) if len(shown) > 1 else _one_device(shown[0], judged_only=False)
    return replace(table, id="cases", filter="Filter cases", stacked=True, summary_rows=None)


def with_descriptions(table: Table) -> Table:
    """Adds a column for the descriptions, which otherwise only HTML shows."""
    texts = [row[0].detail for row in table.rows]
    cells = [Cell("" if text == above else text) for above, text in pairwise(["", *texts])]
    rows = [[*row, cell] for row, cell in zip(table.rows, cells, strict=True)]
    described = replace(table, columns=[*table.columns, Column("Description")], rows=rows)
    return described if any(texts) else table


def _side_by_side(shown: Sequence[MeasuredDevice]) -> Table:
    rows = [
        [
            Cell(name, detail=case.description),
            _label(shown, name),
            *(_time_and_spread(device, name) for device in shown),
            *(_throughput(device, name) for device in shown),
        ]
        for name, case in _in_order(shown)
    ]
    times = columns(shown, numeric=True)
    rates = [replace(column, title=f"Throughput of {column.title}") for column in times]
    headings = [Column("Case"), Column("Label"), *times, *rates]
    return Table(headings, rows).without_empty_columns()


def _one_device(device: MeasuredDevice, *, judged_only: bool) -> Table:
    rows = []
    for name, case in _in_order([device]):
        median, spread = no_time(device, name), Cell("")
        notes = [case.skip] if case.skip else _counters(device, case, judged_only=judged_only)
        if time := device.times.get(name):
            median = Cell(duration(time.median), time.median, hint=count(time.count, "sample"))
            if time.is_noisy:
                spread = Cell(_spread(time), time.spread, "warn")
                notes.insert(0, _range(time))
            elif time.count > 1:
                spread = Cell(_spread(time), time.spread, detail=_range(time))
            elif device.sample_count > 1:
                spread = Cell("one sample", tone="muted")
        note = Cell("; ".join([*case.errors[:1], *notes]), tone="bad" if case.errors else "muted")
        title, label = Cell(name, detail=case.description), _label([device], name)
        values = [median, spread, against_reference(device, name), _throughput(device, name)]
        rows.append([title, label, *values, note])
    numeric = [Column(each, numeric=True) for each in ("Time", "Spread", "Ratio", "Throughput")]
    headings = [Column("Case"), Column("Label"), *numeric, Column("Notes")]
    return Table(headings, rows).without_empty_columns()


def against_reference(device: MeasuredDevice, name: str) -> Cell:
    """The ratio of a case's time to its reference. The cell is empty if there is none."""
    speed = device.health.speed
    if speed.is_own_reference or not (cost := speed.costs.get(name)):
        return Cell("")
    hint = f"The reference is {duration(cost.reference_ns)}."
    return Cell(ratio(cost.ratio), cost.ratio, _TONES[cost.verdict], hint=hint)


def _label(shown: Sequence[MeasuredDevice], name: str) -> Cell:
    found = (case.label for device in shown if (case := device.result.cases.get(name)))
    return Cell(" / ".join(dict.fromkeys(filter(None, found))))


def _throughput(device: MeasuredDevice, name: str) -> Cell:
    rates = device.throughput(name)
    text = ", ".join(quantity(rate.median, rate.unit) for rate in rates)
    return Cell(text, rates[0].median if rates else None)


def machines(shown: Sequence[MeasuredDevice]) -> Table:
    keys = {
        key: None
        for device in shown
        for key, value in device.result.context.items()
        if not isinstance(value, list | dict)
    }
    values = {key: [device.result.context.get(key) for device in shown] for key in keys}
    rows = [[Cell(key), *(Cell("" if v is None else str(v)) for v in values[key])] for key in keys]
    return Table([Column("Property"), *columns(shown)], rows, id="machines", stacked=len(shown) > 1)


def _in_order(shown: Sequence[MeasuredDevice]) -> list[tuple[str, Case]]:
    """Keeps the order of the files, but moves the cases that every device skips to the end."""
    every = {name: case for device in shown for name, case in device.result.cases.items()}
    skipped = _skipped(shown)
    return sorted(every.items(), key=lambda item: item[0] in skipped)


def _skipped(shown: Sequence[MeasuredDevice]) -> set[str]:
    every = [case for device in shown for case in device.result.cases.values()]
    return {case.name for case in every} - {c.name for c in every if c.samples or c.errors}


def _time_and_spread(device: MeasuredDevice, name: str) -> Cell:
    if not (time := device.times.get(name)):
        return no_time(device, name)
    case = device.result.cases[name]
    text = f"{duration(time.median)} {_spread(time)}".rstrip()
    if case.errors:
        return Cell(text, time.median, "bad", count(len(case.errors), "failure"))
    detail = "\n".join(_counters(device, case, judged_only=True))
    hint = f"{_range(time)} over {count(time.count, 'sample')}"
    judged = against_reference(device, name)
    if judged.tone in ("bad", "warn"):
        return Cell(text, time.median, judged.tone, f"{judged.text} the reference\n{detail}", hint)
    return Cell(text, time.median, "warn" if time.is_noisy else "", detail, hint)


def no_time(device: MeasuredDevice, name: str) -> Cell:
    why, case = device.why_no_time(name), device.result.cases.get(name)
    return Cell(why, tone="bad" if why == "failed" else "muted", hint=(case and case.skip) or "")


def _spread(time: Summary) -> str:
    return "noisy" if time.is_noisy else "" if time.spread is None else f"±{percent(time.spread)}"


def _range(time: Summary) -> str:
    return f"{duration(time.low)} to {duration(time.high)}"


def _counters(device: MeasuredDevice, case: Case, *, judged_only: bool) -> list[str]:
    """Formats a case's counters. `judged_only` omits those for which no direction is better."""
    return [
        _counter(c, value.median)
        for c in filter(is_independent, case.counters)
        if (value := device.values(c.name).get(case.name))
        and not (judged_only and c.better == "neither")
    ]


def _counter(counter: Counter, value: float) -> str:
    name = counter.name.removesuffix(f"_{counter.unit}").replace("_", " ")
    if counter.unit == "bool":
        return f"{name}: {'yes' if value >= 0.5 else 'no'}"
    text = quantity(value, counter.unit, signed=counter.better == "zero")
    return text if counter.name == counter.unit else f"{name} {text}"
