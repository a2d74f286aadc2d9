"""The table of key costs, and the list of changes that would lower a program's costs."""

from collections.abc import Sequence

from streamgauge.analysis.report.advice import Advice, Change
from streamgauge.analysis.report.key_costs import KEY_COSTS, KeyCost
from streamgauge.render.numbers import duration
from streamgauge.render.report.device import MeasuredDevice, columns
from streamgauge.render.report.tables import against_reference, no_time
from streamgauge.render.table import Cell, Column, Table


def table(shown: Sequence[MeasuredDevice]) -> Table:
    keys = [key for key in KEY_COSTS if any(key.case in s.result.cases for s in shown)]
    if len(shown) > 1:
        headings = columns(shown, numeric=True)
        rows = [
            [
                Cell(key.operation, detail=key.cuda_call, hint=key.case),
                *(_beside_others(device, key) for device in shown),
            ]
            for key in keys
        ]
    else:
        is_cuda = shown[0].result.context.backend == "cuda"
        headings = [Column("CUDA call" if is_cuda else "Equivalent in CUDA")]
        headings += [Column(title, numeric=True) for title in ("Time", "Reference", "Ratio")]
        rows = [_alone(shown[0], key) for key in keys]
    full = Table([Column("Operation"), *headings], rows, id="key-costs", stacked=True)
    return full.without_empty_columns()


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
    speed = device.health.speed
    cost, ratio = speed.costs.get(key.case), against_reference(device, key.case)
    if ratio.text and cost and speed.kind == "published" and key.published_ns and cost.ratio <= 1:
        ratio = Cell("in range" if cost.time_ns >= key.published_ns[0] else "below", cost.ratio)
    return [
        Cell(key.operation, hint=key.case),
        Cell(key.cuda_call, tone="muted"),
        _time(device, key),
        Cell(_reference(device, key), cost.reference_ns if cost else None),
        ratio,
    ]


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
        low, high = map(duration, key.published_ns)  # Both have the same unit.
        return f"{low.split()[0]}\N{EN DASH}{high}"
    return duration(cost.reference_ns) if (cost := speed.costs.get(key.case)) else ""
