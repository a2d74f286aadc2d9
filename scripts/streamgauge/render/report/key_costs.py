"""The table of key costs, and the list of changes that would lower a program's costs."""

from collections.abc import Sequence

from streamgauge.analysis.report.advice import Advice, Change
from streamgauge.analysis.report.key_costs import KEY_COSTS, KeyCost
from streamgauge.render.numbers import duration, number
from streamgauge.render.report.device import MeasuredDevice, columns
from streamgauge.render.report.tables import against_reference, no_time
from streamgauge.render.table import Cell, Column, Table


def table(shown: Sequence[MeasuredDevice]) -> Table:
    keys = [key for key in KEY_COSTS if any(key.case in s.result.cases for s in shown)]
    on_cuda = all(device.result.context.backend == "cuda" for device in shown)
    headings = [Column("Operation"), Column("CUDA call" if on_cuda else "Like the CUDA call")]
    rows = [[Cell(key.operation, hint=key.case), Cell(key.cuda_call, tone="muted")] for key in keys]
    if len(shown) > 1:
        headings += columns(shown, numeric=True)
    else:
        headings += [Column(title, numeric=True) for title in ("Time", "Reference", "Ratio")]
    for row, key in zip(rows, keys, strict=True):
        row += [_beside_others(s, key) for s in shown] if shown[1:] else _alone(shown[0], key)
    return Table(headings, rows, id="key-costs", stacked=len(shown) > 1).without_empty_columns()


def ranked_changes(shown: Sequence[MeasuredDevice]) -> list[str]:
    """Names each change once, with its gain on the devices that show one."""
    gains: dict[Change, dict[str, Advice]] = {}
    every = [(device.label, advice) for device in shown for advice in device.advice]
    for label, advice in sorted(every, key=lambda pair: -pair[1].saved_ns):
        gains.setdefault(advice.change, {})[label] = advice
    return [
        recommendation(list(own.values()), sorted(own) if len(own) < len(shown) else [])
        for own in gains.values()
    ]


def recommendation(advice: Sequence[Advice], devices: Sequence[str] = ()) -> str:
    change = advice[0].change
    text = f"{change.action}: saves {_durations([each.saved_ns for each in advice])} {change.per}"
    if change.drawback and any(each.added_ns for each in advice):
        text += f", but adds {_durations([each.added_ns for each in advice])} of {change.drawback}"
    return f"{text} ({', '.join(devices)})." if devices else f"{text}."


def _durations(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(map(duration, (min(values), max(values)))))


def _alone(device: MeasuredDevice, key: KeyCost) -> list[Cell]:
    cost = device.health.speed.costs.get(key.case)
    reference = Cell(_reference(device, key), cost and cost.reference_ns)
    return [_time(device, key), reference, against_reference(device, key.case)]


def _beside_others(device: MeasuredDevice, key: KeyCost) -> Cell:
    time, judged = _time(device, key), against_reference(device, key.case)
    if not judged.text:
        return time
    text = f"{time.text} ({judged.text})" if judged.tone in ("bad", "warn") else time.text
    return Cell(text, time.value, judged.tone, f"ref. {_reference(device, key)}")


def _time(device: MeasuredDevice, key: KeyCost) -> Cell:
    time = device.times.get(key.case)
    return Cell(duration(time.median), time.median) if time else no_time(device, key.case)


def _reference(device: MeasuredDevice, key: KeyCost) -> str:
    speed = device.health.speed
    if speed.kind == "published" and key.published_ns:
        low, high = (number(ns / 1000, trim=True) for ns in key.published_ns)
        return f"{low}\N{EN DASH}{high} µs"
    return duration(cost.reference_ns) if (cost := speed.costs.get(key.case)) else ""
