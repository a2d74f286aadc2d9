"""Loads the two sides of a comparison, so that each result is one independent run."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.results.context import Context
from streamgauge.results.model import Count, ReadWarning, Result
from streamgauge.results.read import load_devices, result_files

_AND = " and "


def load_sides(base: Path, new: Path) -> tuple[list[Result], list[Result]]:
    """Each path is a file or a folder.

    If any file holds several devices, every case is named after its device, as in "copy on cuda:1".
    """
    sides = [[load_devices(path) for path in result_files(side)] for side in (base, new)]
    several = any(len(devices) > 1 for side in sides for devices in side)
    before, after = (
        _one_per_process([_side_by_side(devices) if several else devices[0] for devices in side])
        for side in sides
    )
    return before, after


def load_runs(path: Path) -> list[Result]:
    """Loads a file or a folder, with a result for each device and independent run."""
    return _one_per_process([run for file in result_files(path) for run in load_devices(file)])


def require_times(runs: Iterable[Result]) -> None:
    """The times in a file from `trace --save` include the profiler's, and must not be judged."""
    if counted := next((run for run in runs if run.context.measured_with == Count.TOOL), None):
        raise StreamgaugeError(
            f"{counted.source}: holds counts from a trace, which only compare and track can judge"
        )


def devices_by_model(context: Context) -> dict[str, list[str]]:
    """Maps the name of each model in a side's context to its devices. Either may be empty."""
    devices, names = context.device.split(_AND), context.device_name.split(_AND)
    if len(names) != len(devices):
        return {context.device_name: devices}
    return {name: [d for d, n in zip(devices, names, strict=True) if n == name] for name in names}


def device_of(case: str) -> str:
    """Returns the device that `load_sides` added to the name of a case, or an empty string."""
    return match[1] if (match := re.search(r" on (\w+:\d+)$", case)) else ""


def _side_by_side(devices: Sequence[Result]) -> Result:
    """Joins the results of one file. A context key lists each value that a device has for it."""
    context = dict(devices[0].context)
    for key in context:
        if any(each.context.get(key) != context[key] for each in devices):
            context[key] = _AND.join(each.context.text(key) for each in devices)
    cases = {}
    for each in devices:
        suffix = f" on {each.context.device}" if each.context.device else ""
        for name, case in each.cases.items():
            template = case.template + suffix
            cases[name + suffix] = replace(case, name=name + suffix, template=template)
    return replace(devices[0], context=Context(context), cases=cases)


def _one_per_process(runs: Sequence[Result]) -> list[Result]:
    """Merges the files that one process saved. They would look like runs that agree closely."""
    merged: dict[object, Result] = {}
    for index, run in enumerate(runs):
        token = next((each.process_token for each in run.processes), "")
        key = (token, run.context.device, run.context.commit) if token else index
        merged[key] = _merge(merged[key], run) if key in merged else run
    return list(merged.values())


def _merge(first: Result, later: Result) -> Result:
    cases = {**later.cases, **first.cases}
    for name in first.cases.keys() & later.cases.keys():
        cases[name] = replace(cases[name], samples=cases[name].samples + later.cases[name].samples)
    text = f"{later.source} is from the same process as {first.source}, so they count as one run"
    warnings = (*first.warnings, *later.warnings, ReadWarning("measurement", text))
    return replace(first, cases=cases, warnings=warnings)
