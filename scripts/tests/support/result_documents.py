"""Google Benchmark documents with synthetic times, for the tests of reading and comparing."""

import json

from streamgauge.results.read import parse

_NOISE_FACTORS = (1.0, 1.01, 0.99, 1.005, 0.995, 1.002, 0.998, 1.008, 0.992, 1.0)


def row(name, time, unit="ns", **more):
    defaults = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1000}
    return defaults | {"real_time": time, "cpu_time": time, "time_unit": unit} | more


def failed(name, message="the gate timed out"):
    return row(name, 0, error_occurred=True, error_message=message)


def processes(name, time, **counters):
    """Returns ten rows within 1% of `time`, whose trimmed mean is `time` to within 0.01%."""
    return [row(name, time * f, **{k: v * f for k, v in counters.items()}) for f in _NOISE_FACTORS]


def text(rows, *, top=None, **context):
    return json.dumps({"context": context, "benchmarks": rows} | (top or {}), indent=2)


def run(*groups, top=None, source="run.json", **context):
    """Returns a result in which each row is a process."""
    rows = [each for group in groups for each in group]
    return parse(text(rows, top=top, **{"repetition": "process"} | context), source)
