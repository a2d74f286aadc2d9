"""Converts the JSON that pytest-benchmark writes for --benchmark-json and --benchmark-save."""

import math
import re

from streamgauge.results.json_values import Object, is_number, label, mapping, objects, string
from streamgauge.results.measurement import SAMPLES, SPREAD, Measurement, to_document
from streamgauge.results.model import Axis, Counter

TOOL = "pytest-benchmark"

_TIMES = {
    "iqr": SPREAD,
    "min": Counter("min_ns", "ns", "neither"),
    "mean": Counter("mean_ns", "ns", "neither"),
}
# The other keys of `machine_info` are copied, because a project can add its own, such as its GPU.
_STANDARD_KEYS = {
    *("node", "processor", "machine", "release", "system", "cpu"),
    *("python_compiler", "python_implementation_version", "python_build"),
}
_NO_COMMIT = ("unversioned", "unknown")


def is_pytest_benchmark(document: Object) -> bool:
    return "machine_info" in document and "benchmarks" in document


def convert(document: Object) -> list[dict[str, object]]:
    benchmarks = objects(document, "benchmarks")
    if not benchmarks:
        raise ValueError("is pytest-benchmark's JSON, but contains no benchmarks")
    timers = {string(mapping(each, "options"), "timer") for each in benchmarks}
    context = {
        "measured_with": TOOL,
        "pytest_benchmark_version": string(document, "version"),
        "timer": " and ".join(sorted(timers - {""})),
        "date": string(document, "datetime"),
        **_describe_commit(mapping(document, "commit_info")),
        **_describe_machine(mapping(document, "machine_info")),
        **mapping(document, "context"),
    }
    return [to_document(context, map(_measurement, benchmarks))]


def _describe_commit(info: Object) -> dict[str, object]:
    if string(info, "id") in _NO_COMMIT:
        return {}
    return {"commit": info.get("id"), "commit_date": info.get("time"), "dirty": info.get("dirty")}


def _describe_machine(info: Object) -> dict[str, object]:
    cpu = mapping(info, "cpu")
    return {
        "host_name": string(info, "node"),
        "cpu_model": string(cpu, "brand_raw") or string(cpu, "brand"),  # Older files have `brand`.
        "num_cpus": cpu.get("count"),
        "kernel": " ".join(string(info, key) for key in ("system", "release", "machine")).strip(),
        **{key: value for key, value in info.items() if key not in _STANDARD_KEYS},
    }


def _measurement(benchmark: Object) -> Measurement:
    """Uses only the statistics, so that files with and without the raw times read the same."""
    if not (name := string(benchmark, "fullname")):
        raise ValueError('has a benchmark without a "fullname"')
    stats = mapping(benchmark, "stats")
    if not is_number(stats.get("median")):
        raise ValueError(f"{name!r} has no numeric median")
    extra = mapping(benchmark, "extra_info")
    counters = {Counter(key, "", "neither"): v for key, v in extra.items() if is_number(v)}
    counters |= {c: 1e9 * stats[key] for key, c in _TIMES.items() if is_number(stats.get(key))}
    if is_number(stats.get("rounds")):
        counters[SAMPLES] = stats["rounds"]
    template, axes = _template_and_axes(name, benchmark)
    description = "Median host time of one call."
    return Measurement(name, template, axes, description, 1e9 * stats["median"], counters=counters)


def _template_and_axes(name: str, benchmark: Object) -> tuple[str, list[Axis]]:
    """Finds the parameters in the test's ID, which is the `8-fast` of `test_sort[8-fast]`.

    A part of the ID that does not show a parameter's value stays in the template.
    """
    test_id, parameters = string(benchmark, "param"), mapping(benchmark, "params")
    if not name.endswith(f"[{test_id}]"):
        return name, []
    pattern, axes = test_id, []
    for key, value in parameters.items():
        spellings = [test_id] if len(parameters) == 1 else [str(value), label(value)]
        shown = "|".join(map(re.escape, spellings))
        # A hyphen separates two parts, but one that starts a part is the sign of a number.
        part = re.search(rf"(?:^|(?<=[^-]-))(?:{shown})(?=-|\Z)", pattern)
        if part and part[0]:
            pattern = f"{pattern[: part.start()]}{{{key}}}{pattern[part.end() :]}"
            is_numeric = is_number(value) and math.isfinite(value)
            axes.append(Axis(key, value if is_numeric else part[0], "", part[0]))
    axes.sort(key=lambda axis: pattern.find(f"{{{axis.name}}}"))
    return f"{name.removesuffix(f'[{test_id}]')}[{pattern}]", axes
