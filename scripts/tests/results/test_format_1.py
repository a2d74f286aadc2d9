"""Reads a file that `streamgauge run` wrote in release 0.1. Never regenerate or edit that file.

The machine was busy during the run, so the times in the file are not meaningful.
"""

import json
from pathlib import Path

from invented_histories import invoke

from streamgauge.results.read import load

FILE = Path(__file__).parents[1] / "support" / "format-1.json"
STORED = json.loads(FILE.read_text())


def test_every_case_and_sample_is_read():
    result = load(FILE)
    assert list(result.cases) == [entry["name"] for entry in STORED["cases"]]
    assert sum(len(case.samples) for case in result.cases.values()) == len(STORED["benchmarks"])
    for entry, case in zip(STORED["cases"], result.cases.values(), strict=True):
        for key in ("revision", "description", "skip", "environment"):
            assert getattr(case, key) == entry[key]
        declared = [(counter.name, counter.unit, counter.better) for counter in case.counters]
        assert declared == [tuple(counter.values()) for counter in entry["counters"]]
        rows = [row for row in STORED["benchmarks"] if row["name"].startswith(f"{case.name}/")]
        for row, sample in zip(rows, case.samples, strict=True):
            assert (sample.real_ns, sample.cpu_ns) == (row["real_time"], row["cpu_time"])
            assert sample.counters == {name: row[name] for name, *_ in declared if name in row}


def test_the_machine_and_the_rules_are_read():
    result = load(FILE)
    assert (result.context, result.warnings) == (STORED["context"], ())
    assert (result.sample_is_process, result.on_cpu) == (True, True)
    fields = ("id", "subject", "status", "detail", "description")
    read = [{field: getattr(check, field) for field in fields} for check in result.checks]
    assert read == STORED["checks"] != []


def test_the_file_can_be_compared_with_itself():
    rows = json.loads(invoke("compare", FILE, FILE, "--format=json").stdout)["rows"]
    measured = {entry["name"] for entry in STORED["cases"] if not entry["skip"]}
    assert {row["name"] for row in rows if row["ratio"] == 1} == measured
