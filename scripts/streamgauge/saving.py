"""Saves the reports of `time` as a result file, which every command can read."""

import math
import os
import re
import secrets
import socket
import warnings
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from streamgauge._runtime import Device
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.machine_context import describe_host
from streamgauge.results import write
from streamgauge.results.json_writer import encode_result
from streamgauge.results.measurement import SAMPLES, SPREAD, Measurement
from streamgauge.results.model import Axis, Counter
from streamgauge.timing import TimeReport
from streamgauge.version import VERSION

_INTERPRETER = secrets.token_hex(8)  # A process ID alone repeats, above all in containers.
_AXIS = re.compile(r"(\w+):([^:]+)")
_NUMBER = re.compile(r"(-?\d{1,18}(?:\.\d+)?(?:e[-+]?\d\d?)?)([num]?s)?", re.ASCII)
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def save(
    path: str | os.PathLike[str],
    reports: Mapping[str, TimeReport],
    *,
    commit: str | None = None,
) -> None:
    """Writes timing reports and a description of this machine as a result file.

    Args:
        path: A file name that ends in .json. Missing folders are created, and an existing file is
            replaced atomically.
        reports: The report of `time` for each case name. A part of a name such as the `seq:1024` of
            "attention/seq:1024" is an axis.
        commit: The commit of the measured code, which `track` needs to order a history by Git.

    Raises TypeError or ValueError for an invalid argument, and OSError if the file cannot be
    written. An existing file is then unchanged.
    """
    file = Path(path)
    if file.suffix.lower() != ".json" or file.name.startswith("."):
        raise ValueError(
            f"cannot save to {str(file)!r}: the name must end in .json and not start with a dot, "
            "or the commands would not find it in a folder"
        )
    if not isinstance(reports, Mapping):
        raise TypeError(f"reports must be {{name: report}}, not a {type(reports).__name__}")
    if not reports:
        raise ValueError("reports is empty, so there is nothing to save")
    if not isinstance(commit, str | None):
        raise TypeError(f"commit must be a string, not {commit!r}")
    if commit is not None and len(commit.split()) != 1:
        raise ValueError(f"commit must be one word, such as a Git hash, not {commit!r}")
    cases = [_measurement(name, report) for name, report in reports.items()]
    devices = {report.device for report in reports.values()}
    if len(devices) > 1:
        names = " and ".join(sorted(map(str, devices)))
        raise ValueError(f"the reports come from {names}; save one file for each device")
    content = encode_result(
        _describe_machine(Device(devices.pop())) | ({"commit": commit.strip()} if commit else {}),
        {case.name: [case.row] for case in cases},
        cases=[case.entry for case in cases],
        processes=[{"process_token": f"{_INTERPRETER}-{os.getpid()}"}],
    )
    try:
        if not file.parent.exists():  # If it is a file, the write reports that more clearly.
            file.parent.mkdir(parents=True, exist_ok=True)
        write.overwrite(file, content)
    except OSError as error:  # The error may name the temporary file.
        raise OSError(error.errno, error.strerror, str(file)) from None


def _describe_machine(device: Device) -> dict[str, object]:
    """This process describes the device, because only it has the plugins and the CUDA context."""
    try:
        host = describe_host()
    except StreamgaugeError as error:  # The measurements are worth more than this description.
        warnings.warn(f"the result file will not describe the host: {error}", stacklevel=3)
        host = {}
    facts = device.info()
    return {
        **host,
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        "host_name": socket.gethostname(),
        "measured_with": "streamgauge.time",
        "streamgauge_version": VERSION,
        "device": device.name,
        "device_name": facts.pop("name"),
        "device_kind": "gpu" if facts.pop("is_gpu") else "cpu",
        **facts,
    }


def _measurement(name: str, report: TimeReport) -> Measurement:
    template, axes = _template_and_axes(name)
    if not isinstance(report, TimeReport):
        kind = type(report).__name__
        raise TypeError(f"the value of {name!r} is a {kind}, not a report of streamgauge.time")
    for field in ("median_ns", "spread_ns", "empty_pair_ns"):
        if not 0 <= (value := getattr(report, field)) < math.inf:
            raise ValueError(f"the {field} of {name!r} is {value}, which is not a valid time")
    # Every report states the condition of the caches, so that note is not a warning.
    on_caches = [note for note in report.notes if "cache" in note.lower()]
    return Measurement(
        name,
        template,
        axes,
        " ".join(["Median device time of one call.", *on_caches]),
        float(report.median_ns),
        counters={
            SPREAD: float(report.spread_ns),
            SAMPLES: report.samples,
            Counter("batch", "", "neither"): report.batch,
            Counter("empty_pair_ns", "ns", "neither"): float(report.empty_pair_ns),
        },
        warnings=[note for note in report.notes if note not in on_caches],
    )


def _template_and_axes(name: str) -> tuple[str, list[Axis]]:
    if not isinstance(name, str):
        raise TypeError(f"the name of a case must be a string, not {name!r}")
    parts = name.split("/")
    if (
        not name.isprintable()
        or {"{", "}"} & set(name)
        or any(p != p.strip() or not p for p in parts)
    ):
        raise ValueError(
            f"{name!r} is not a valid name; use printable text without braces, in parts that are "
            "not empty and have no spaces around them, such as 'attention/seq:1024'"
        )
    axes: dict[str, Axis] = {}
    for index, part in enumerate(parts):
        if found := _AXIS.fullmatch(part):
            key, label = found.groups()
            if key in axes:
                raise ValueError(f"{name!r} has the axis {key!r} twice; rename one of them")
            axes[key], parts[index] = _axis(key, label), f"{key}:{{{key}}}"
    return "/".join(parts), list(axes.values())


def _axis(name: str, label: str) -> Axis:
    if not (found := _NUMBER.fullmatch(label)):
        return Axis(name, label, "", label)
    digits, unit = found.groups()
    number = int(digits) if digits.lstrip("-").isdigit() else float(digits)
    return Axis(name, number * _NANOSECONDS.get(unit, 1), "ns" if unit else "", label)
