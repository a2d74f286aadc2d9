"""Invented documents in the formats of NVBench and pytest-benchmark."""

import json

NVBENCH_COMMIT = "0123abcd" * 5
_TYPES = {int: "int64", float: "float64", str: "string"}


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=2))
    return path


def _value(name, value):
    return {"name": name, "type": _TYPES[type(value)], "value": str(value)}


def state(cold=None, batch=None, *, device=0, axes=None, skip=None, more=None):
    """The times are in seconds. NVBench writes null in place of an empty list."""
    values = {}
    if cold is not None:
        values["nv/cold/sample_size"] = 5000
        values["nv/cold/time/cpu/mean"] = cold + 5e-6
        values["nv/cold/time/gpu/mean"] = cold
        values["nv/cold/time/gpu/stdev/relative"] = 0.001
    if batch is not None:
        values["nv/batch/time/gpu/mean"] = batch
    values |= more or {}
    return {
        "name": f"Device={device}",
        "device": device,
        "axis_values": [_value(*item) for item in (axes or {}).items()] or None,
        "summaries": [{"tag": t, "data": [_value("value", v)]} for t, v in values.items()] or None,
        "is_skipped": skip is not None,
        **({"skip_reason": skip} if skip else {}),
    }


def nvbench(gpus=("Model A",), **benchmarks):
    version = {
        "json": {"major": 1, "minor": 1, "patch": 0},
        "nvbench": {"string": "0.2.0", "git_sha": NVBENCH_COMMIT, "git_is_dirty": True},
    }
    return {
        "meta": {"argv": ["bin/kernels", "--json", "out.json"], "version": version},
        "devices": [
            {"id": index, "name": name, "sm_version": 860, "number_of_sms": 84, "ecc_state": True}
            for index, name in enumerate(gpus)
        ],
        "benchmarks": [
            {"name": name, "devices": list(range(len(gpus))) or None, "states": states}
            for name, states in benchmarks.items()
        ],
    }


def timed_test(name, median, *, params=None, raw=False, **extra_info):
    """`name` includes the ID of a parametrized test, as in test_sort[8]."""
    stats = {"min": median / 2, "mean": median * 2, "median": median, "iqr": 0.0, "rounds": 1001}
    return {
        "name": name,
        "fullname": f"test_x.py::{name}",
        "params": params,
        "param": name.partition("[")[2][:-1] or None,
        "extra_info": extra_info,
        "options": {"timer": "perf_counter"},
        "stats": stats | ({"data": [median] * 1001} if raw else {}),
    }


def pytest_benchmark(*benchmarks, commit="c0ffee" * 6 + "0000", day=1, **machine):
    return {
        "machine_info": {
            "node": "node1",
            "machine": "x86_64",
            "python_version": "3.12.1",
            "release": "6.1",
            "system": "Linux",
            "cpu": {"brand_raw": "Some CPU", "count": 8},
            **machine,
        },
        "commit_info": {"id": commit, "time": f"2026-03-{day:02}T08:00:00+01:00", "dirty": False},
        "benchmarks": list(benchmarks),
        "datetime": f"2026-03-{day:02}T09:00:00.123456+00:00",
        "version": "5.1.0",
    }
