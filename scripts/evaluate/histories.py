"""Synthetic time series with known steps."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

KINDS = ("plain", "spikes", "correlated", "two speeds", "changing noise")
_MIN_GAP = 15  # commits between two steps, and between a step and either end


@dataclass(frozen=True, slots=True)
class History:
    kind: str
    times: NDArray[np.float64]
    steps: list[int]  # the first commit at each new level


def history(seed: int, steps: int, commits: int = 200) -> History:
    """Returns a series with 1 to 3% noise and steps of 7 to 50%. The seed picks the noise type."""
    random = np.random.default_rng([seed, steps])
    kind = KINDS[seed % len(KINDS)]
    logs = random.normal(0, random.uniform(0.01, 0.03), commits)
    if kind == "spikes":
        logs += (random.random(commits) < 0.04) * np.log(random.uniform(1.2, 2, commits))
    elif kind == "correlated":
        correlation = random.uniform(0.4, 0.7)
        for i in range(1, commits):
            logs[i] = correlation * logs[i - 1] + math.sqrt(1 - correlation**2) * logs[i]
    elif kind == "two speeds":
        slow = random.random(commits) < random.uniform(0.1, 0.4)
        logs += slow * math.log(random.uniform(1.08, 1.25))
    elif kind == "changing noise":
        change = random.integers(commits // 4, 3 * commits // 4)
        logs = random.normal(0, np.where(np.arange(commits) < change, *random.permutation([1, 3])))
        logs /= 100

    slack = np.sort(random.integers(0, commits - _MIN_GAP * (steps + 1) + 1, steps))
    places = [int(free) + _MIN_GAP * (i + 1) for i, free in enumerate(slack)]
    for place in places:
        size = math.exp(random.uniform(math.log(0.07), math.log(0.5)))
        logs[place:] += random.choice([-1, 1]) * math.log1p(size)
    return History(kind, 1000 * np.exp(logs), places)
