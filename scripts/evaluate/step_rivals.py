"""Finds steps with asv and Apache Otava. Run it in a Python environment that has both.

Reads a JSON list of series, and prints {method: [the steps of each series]}.
"""

import importlib
import json
import sys
from importlib.metadata import version
from itertools import pairwise

FLOOR = 0.05


def asv(times: list[float], floor: float) -> list[int]:
    levels = importlib.import_module("asv.step_detect").detect_steps(times)
    return [b[0] for a, b in pairwise(levels) if max(a[2] / b[2], b[2] / a[2]) > 1 + floor]


def otava(times: list[float], floor: float) -> list[int]:
    """Uses the default window and significance level of Otava's command line."""
    compute = importlib.import_module("otava.analysis").compute_change_points
    points, _ = compute(times, window_len=50, max_pvalue=0.001, min_magnitude=floor)
    return [int(point.index) for point in points]


if __name__ == "__main__":
    series = json.load(sys.stdin)
    found = {
        f"{package} {version(package)}" + ", 5% floor" * bool(floor): [
            find(times, floor) for times in series
        ]
        for package, find in (("asv", asv), ("apache-otava", otava))
        for floor in (0, FLOOR)
    }
    json.dump(found, sys.stdout)
