"""Builds the rows of a result file, in Google Benchmark's format."""

from typing import Any

from streamgauge.results.model import Sample

Json = dict[str, Any]


def sample_row(name: str, sample: Sample, **fields: object) -> Json:
    row = {"name": name, "run_name": name, "run_type": "iteration", "time_unit": "ns", **fields}
    return row | {"real_time": sample.real_ns, "cpu_time": sample.cpu_ns, **sample.counters}


def error_row(name: str, message: str) -> Json:
    return _untimed_row(name, error_occurred=True, error_message=message)


def skipped_row(name: str, message: str) -> Json:
    return _untimed_row(name, skipped=True, skip_message=message)


def _untimed_row(name: str, **fields: object) -> Json:
    return sample_row(name, Sample(0.0, 0.0), threads=1, iterations=0, **fields)
