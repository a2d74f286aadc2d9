"""Finds steps with asv, Apache Otava and ruptures. Run it in a Python that has all three.

Reads a JSON list of series, and prints {method: [the steps of each series]}.
"""

import importlib
import json
import math
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from itertools import pairwise
from statistics import median

import numpy as np

MARGIN = 0.05  # Every method ignores smaller steps, as `track` does.


def asv(times: list[float]) -> list[int]:
    levels = importlib.import_module("asv.step_detect").detect_steps(times)
    return [b[0] for a, b in pairwise(levels) if max(a[2] / b[2], b[2] / a[2]) > 1 + MARGIN]


def otava(times: list[float]) -> list[int]:
    """Uses the default window and significance level of Otava's command line."""
    compute = importlib.import_module("otava.analysis").compute_change_points
    points, _ = compute(times, window_len=50, max_pvalue=0.001, min_magnitude=MARGIN)
    return [int(point.index) for point in points]


def ruptures(times: list[float], *, whole: bool = False) -> list[int]:
    """Runs PELT on the logarithms, with a penalty of 3 ln n times a variance.

    That is the variance of the noise between neighbours, or of the `whole` series.
    """
    logs = np.log(times)
    variance = logs.var() if whole else np.diff(logs).var() / 2
    penalty = 3 * (variance or 1) * math.log(len(logs))
    search = importlib.import_module("ruptures").KernelCPD(kernel="linear", min_size=5).fit(logs)
    bounds = [0, *map(int, search.predict(pen=penalty))]
    levels = [(start, median(times[start:end])) for start, end in pairwise(bounds)]
    return [at for (_, a), (at, b) in pairwise(levels) if max(a / b, b / a) > 1 + MARGIN]


if __name__ == "__main__":
    series = json.load(sys.stdin)
    methods: dict[str, Callable[[list[float]], list[int]]] = {
        f"asv {version('asv')}": asv,
        f"Apache Otava {version('apache-otava')}": otava,
        f"ruptures {version('ruptures')}, noise variance": ruptures,
        f"ruptures {version('ruptures')}, total variance": partial(ruptures, whole=True),
    }
    found = {method: [find(times) for times in series] for method, find in methods.items()}
    json.dump(found, sys.stdout)
