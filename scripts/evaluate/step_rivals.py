"""Finds steps with asv, Apache Otava and ruptures. Run it in a Python that has all three.

Reads a JSON list of series, and prints {method: [the steps of each series]}.
"""

import importlib
import json
import math
import sys
from importlib.metadata import version
from itertools import pairwise
from statistics import median

import numpy as np

FLOOR = 0.05


def asv(times: list[float], floor: float) -> list[int]:
    levels = importlib.import_module("asv.step_detect").detect_steps(times)
    return [b[0] for a, b in pairwise(levels) if max(a[2] / b[2], b[2] / a[2]) > 1 + floor]


def otava(times: list[float], floor: float) -> list[int]:
    """Uses the default window and significance level of Otava's command line."""
    compute = importlib.import_module("otava.analysis").compute_change_points
    points, _ = compute(times, window_len=50, max_pvalue=0.001, min_magnitude=floor)
    return [int(point.index) for point in points]


def ruptures(times: list[float], floor: float) -> list[int]:
    """Runs PELT on the logarithms, with a penalty of 3 ln n times the variance of the noise."""
    logs = np.log(times)
    penalty = 3 * (np.diff(logs).var() / 2 or 1) * math.log(len(logs))
    search = importlib.import_module("ruptures").KernelCPD(kernel="linear", min_size=5).fit(logs)
    bounds = [0, *map(int, search.predict(pen=penalty))]
    levels = [(start, median(times[start:end])) for start, end in pairwise(bounds)]
    return [at for (_, a), (at, b) in pairwise(levels) if max(a / b, b / a) > 1 + floor]


if __name__ == "__main__":
    series = json.load(sys.stdin)
    found = {
        f"{package} {version(package)}" + ", 5% floor" * bool(floor): [
            find(times, floor) for times in series
        ]
        for package, find in (("asv", asv), ("apache-otava", otava), ("ruptures", ruptures))
        for floor in (0, FLOOR)
    }
    json.dump(found, sys.stdout)
