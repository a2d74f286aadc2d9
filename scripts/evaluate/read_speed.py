"""Measures the time to read large synthetic result files and a long synthetic history."""

import gzip
import json
import statistics
import tempfile
import time
from pathlib import Path

from streamgauge.results.read import load


def rows(cases: int, repetitions: int) -> list[dict[str, object]]:
    return [
        {
            "name": f"family/case/{case}/iterations:1/manual_time",
            "family_index": case,
            "per_family_instance_index": 0,
            "run_name": f"family/case/{case}/iterations:1/manual_time",
            "run_type": "iteration",
            "repetitions": repetitions,
            "repetition_index": repetition,
            "threads": 1,
            "iterations": 1,
            "real_time": 100 + case / 7 + repetition / 3,
            "cpu_time": 100 + case / 9,
            "time_unit": "ns",
            "error_ns": case / 11,
        }
        for case in range(cases)
        for repetition in range(repetitions)
    ]


def as_json(cases: int, repetitions: int) -> bytes:
    return json.dumps({"context": {}, "benchmarks": rows(cases, repetitions)}, indent=2).encode()


def as_csv(cases: int, repetitions: int) -> bytes:
    columns = ("name", "iterations", "real_time", "cpu_time", "time_unit", "error_ns")
    lines = [";".join(str(row[c]) for c in columns) for row in rows(cases, repetitions)]
    return "\n".join([";".join(columns), *lines, ""]).replace(".", ",").encode()


def seconds(content: bytes, loads: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "result")
        path.write_bytes(content)
        began = time.perf_counter()
        for _ in range(loads):
            load(path)
        return time.perf_counter() - began


def main() -> None:
    large = as_json(10_000, 10)
    inputs = {
        "100,000 rows of JSON, 10 per case": (large, 1),
        "The same, gzipped": (gzip.compress(large, 1), 1),
        "The same, truncated": (large[:-100], 1),
        "The same as CSV with decimal commas": (as_csv(10_000, 10), 1),
        "100,000 rows of JSON, 1 per case": (as_json(100_000, 1), 1),
        "1,000 files of 300 rows": (as_json(300, 1), 1000),
    }
    print("| Input | Seconds, median of 3 |\n|---|---|")
    for title, (content, loads) in inputs.items():
        print(f"| {title} | {statistics.median(seconds(content, loads) for _ in range(3)):.1f} |")


if __name__ == "__main__":
    main()
