"""Converts Google Benchmark's rows and our additional keys to the model, for all readers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, get_args

from streamgauge.errors import StreamgaugeError
from streamgauge.results import legacy_names, name_arguments
from streamgauge.results.context import Context
from streamgauge.results.grouping import Group, Row, group_rows, identities, identity
from streamgauge.results.model import (
    FORMAT,
    Axis,
    Better,
    Case,
    Check,
    Count,
    Counter,
    ReadWarning,
    Result,
    Sample,
    Status,
)

_NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
RESERVED_KEYS = {
    *("name", "run_name", "run_type", "family_index", "per_family_instance_index", "label"),
    *("repetitions", "repetition_index", "threads", "iterations"),
    *("real_time", "cpu_time", "time_unit", "aggregate_name", "aggregate_unit"),
}
_MAX_DEPTH = 16
_TOO_DEEP = "is nested too deeply to be a result file"


def to_result(
    document: Mapping[str, Any], source: str, warnings: Sequence[ReadWarning] = ()
) -> Result:
    """Validates and converts a parsed document. An error names `source` and the cause."""
    with errors_from(source):
        if "benchmarks" not in document:
            raise ValueError('has no "benchmarks" list, so it is not a Google Benchmark result')
        context = _sanitize(document.get("context") or {})
        if not isinstance(context, dict):
            raise ValueError('"context" is not an object')
        if str(version := context.get("streamgauge_format", FORMAT)) != FORMAT:
            raise ValueError(f"has format {version!r}, not {FORMAT!r}; upgrade streamgauge")
        checks = tuple(map(_check, _objects(document, "checks")))
        groups = group_rows([(_name(row), row) for row in _objects(document, "benchmarks")])
        cases = _cases(groups, document)
        if not cases and any(warning.kind == "truncated" for warning in warnings):
            raise ValueError("ends before its first complete row; run the benchmark again")
        if not Context(context).sample_is_process:
            warnings = [*warnings, *_repeated_names(groups, source)]
        return Result(
            source, Context(context), cases, checks, tuple(warnings), _processes(document)
        )


def read_case(entry: Row, source: str) -> Case:
    """Converts one entry of `cases`, such as those in a `--serve` greeting. It has no samples.

    Raises StreamgaugeError, which names `source`, if the entry is invalid.
    """
    with errors_from(source):
        return _case(_name(entry), [], entry)


def truncated(source: str, rows: int) -> ReadWarning:
    return ReadWarning("truncated", f"{source}: is truncated; read its {rows} complete rows")


@contextmanager
def errors_from(source: str) -> Iterator[None]:
    """Turns a failure to parse or validate into a StreamgaugeError that starts with `source`."""
    try:
        yield
    except RecursionError:
        raise StreamgaugeError(f"{source}: {_TOO_DEEP}") from None
    except MemoryError:
        raise StreamgaugeError(f"{source}: does not fit in the available memory") from None
    except (ValueError, OverflowError) as error:
        raise StreamgaugeError(f"{source}: {error}") from None


def _processes(document: Mapping[str, Any]) -> tuple[Context, ...]:
    """Another program may use this key in its own way, so anything unexpected is ignored."""
    listed = document.get("processes")
    return tuple(
        Context({_text(key): _text(value) for key, value in each.items() if type(value) is str})
        for each in (listed if isinstance(listed, list) else [])
        if type(each) is dict
    )


def _repeated_names(groups: Sequence[Group], source: str) -> list[ReadWarning]:
    names = [group.run_name for group in groups if group.is_ambiguous]
    if not names:
        return []
    more = f" and {len(names) - 1} more" if names[1:] else ""
    text = (
        f"{source}: has several rows for {names[0]!r}{more}, which were read as repetitions; "
        "if they are separate benchmarks, rename them or use JSON"
    )
    return [ReadWarning("repeated_name", text)]


def _cases(groups: Sequence[Group], document: Mapping[str, Any]) -> dict[str, Case]:
    listed = {_name(entry): entry for entry in _objects(document, "cases")}
    run_names = [group.run_name for group in groups]
    merged: dict[str, list[Group]] = {name: [] for name in listed}
    for group, unique in zip(groups, identities(run_names), strict=True):
        # In our own files, rows that differ only by a run suffix belong to one case.
        name = group.run_name if group.run_name in listed else identity(group.run_name)
        merged.setdefault(name if name in listed else unique, []).append(group)
    return {
        name: _case(name, own, listed.get(name, {}))
        for name, own in merged.items()
        if own or listed[name].get("skip")
    }


def _measured_rows(groups: Sequence[Group]) -> list[Row]:
    """Returns the repetitions, or else the medians, or else the means."""
    return [row for group in groups for row in group.repetitions] or [
        row
        for group in groups
        if (row := group.aggregates.get("median") or group.aggregates.get("mean"))
    ]


def _is_marked(row: Row, flag: str, message: str) -> bool:
    """A counter may have the name of a flag, so a number counts only if a message is with it."""
    value = row.get(flag)
    return bool(value) and (type(value) not in (float, int) or type(row.get(message)) is str)


def _case(name: str, groups: Sequence[Group], entry: Row) -> Case:
    rows = _measured_rows(groups)
    samples, errors = [], []
    skip = _text(entry.get("skip")) or None
    if groups and not rows:
        errors.append("the file contains no repetitions, median or mean for this case")
    for row in rows:
        if _is_marked(row, "error_occurred", "error_message"):
            errors.append(_text(row.get("error_message")) or "failed")
        elif _is_marked(row, "skipped", "skip_message"):
            skip = _text(row.get("skip_message")) or "skipped"
        elif 0 <= (sample := _sample(name, row)).real_ns < math.inf:
            samples.append(sample)
        else:
            errors.append(f"its time is {sample.real_ns}")
    revision = entry.get("revision")
    if revision is not None and type(revision) is not int:
        raise ValueError(f"the revision of {name!r} is not an integer")
    core = entry.get("core")
    if template := _text(entry.get("template")):
        axes = tuple(_axis(name, axis) for axis in _objects(entry, "axes"))
    else:
        template, axes = legacy_names.template_and_axes(name)
        if groups and not axes:
            template, axes = name_arguments.template_and_axes(name)
    return Case(
        name,
        tuple(samples),
        tuple(errors),
        skip=None if samples else skip,
        description=_text(entry.get("description")),
        revision=revision,
        counters=tuple(map(_counter, _objects(entry, "counters"))),
        environment=_environment(name, entry),
        core=core if isinstance(core, bool) else legacy_names.is_core(name),
        template=template,
        axes=axes,
        label=next((label for row in rows if (label := _text(row.get("label")))), ""),
        count=_count(name, entry.get("count")) if samples else None,
    )


def _count(case: str, entry: object) -> Count | None:
    if not isinstance(entry, dict):
        return None
    each = entry.get("each")
    if not (
        each
        and type(each) is list
        and all(type(n) in (int, float) and 0 <= n < 2**53 for n in each)
    ):
        raise ValueError(f"the count of {case!r} needs a list of whole numbers in `each`")
    return Count(tuple(map(int, each)), _text(entry.get("per")))


def _axis(case: str, entry: Row) -> Axis:
    name, value = _text(entry.get("name")), entry.get("value", math.nan)
    if isinstance(value, str):
        value = _text(value)
    elif type(value) not in (float, int) or not math.isfinite(value):
        raise ValueError(f"the axis {name!r} of {case!r} needs a number or a string as its value")
    return Axis(name, value, _text(entry.get("unit")), _text(entry.get("label")) or str(value))


def _environment(name: str, entry: Row) -> dict[str, str]:
    settings = entry.get("environment") or {}
    if not isinstance(settings, dict) or not all(type(v) is str for v in settings.values()):
        raise ValueError(f"the environment of {name!r} is not an object of strings")
    return {_text(variable): _text(value) for variable, value in settings.items()}


def _sample(name: str, row: Row) -> Sample:
    unit, real, cpu = row.get("time_unit", "ns"), row.get("real_time", ""), row.get("cpu_time")
    scale = _NANOSECONDS.get(unit) if type(unit) is str else None
    if scale is None:
        raise ValueError(f"{name!r} has the time_unit {_text(unit)!r}, not ns, us, ms or s")
    if real is None:  # jq and JavaScript write NaN as null.
        real = math.nan
    if type(real) not in (float, int):
        raise ValueError(f"{name!r} has no numeric real_time")
    counters = {
        _text(key): float(value)
        for key, value in row.items()
        if key not in RESERVED_KEYS and type(value) in (float, int) and math.isfinite(value)
    }
    has_cpu = isinstance(cpu, float | int) and math.isfinite(cpu * scale)
    return Sample(real * scale, row["cpu_time"] * scale if has_cpu else None, counters)


def _counter(entry: Row) -> Counter:
    better = entry.get("better")
    known: Any = better if better in get_args(Better) else "neither"
    return Counter(_name(entry), _text(entry.get("unit")), known)


def _check(entry: Row) -> Check:
    rule, status = _text(entry.get("id")), entry.get("status", "")
    if not rule or status not in get_args(Status):
        raise ValueError(f"the check {rule!r} needs an id and a known status")
    return Check(
        rule,
        "runtime" if entry.get("subject") == "runtime" else "device",
        status,
        _text(entry.get("detail")),
        _text(entry.get("description")),
    )


def _objects(parent: Mapping[str, Any], key: str) -> list[Row]:
    items = parent.get(key)
    if items is None:
        return []
    if not isinstance(items, list) or not all(type(item) is dict for item in items):
        raise ValueError(f'"{key}" is not a list of objects')
    return items


def _name(entry: Row) -> str:
    if name := _text(entry.get("name")):
        return name
    raise ValueError("has a row without a name")


def _text(value: object) -> str:
    """Returns a string that UTF-8 can encode. JSON allows lone surrogates, but UTF-8 does not."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def _sanitize(value: object, depth: int = 0) -> object:
    if depth > _MAX_DEPTH:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, dict):
        return {_text(key): _sanitize(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_sanitize(item, depth + 1) for item in value]
    return _text(value) if isinstance(value, str) else value
