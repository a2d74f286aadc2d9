"""Measures the false alarm and detection rates of `fleet` on synthetic data."""

import numpy as np

from streamgauge.analysis.fleet.outliers import find_outliers
from streamgauge.analysis.statistics.reduced import MetricKey, ReducedResult
from streamgauge.results.context import Context

CASES, FLEETS, SEED = 40, 100, 10_000


def outliers(nodes: int, seed: int, slowdown: float) -> set[tuple[str, str]]:
    """Returns (node, case) pairs. Noise is 1 to 3% per case, and node 0 is slowed in case 0."""
    random = np.random.default_rng([seed, nodes])
    times = random.lognormal(7, random.uniform(0.01, 0.03, CASES), (nodes, CASES))
    times[0, 0] *= slowdown
    keys = [MetricKey(str(case), 1) for case in range(CASES)]
    runs = [
        ReducedResult(str(node), Context(), {}, times=dict(zip(keys, node_times, strict=True)))
        for node, node_times in enumerate(times.tolist())
    ]
    return {(found.member.node, found.name) for found in find_outliers(runs).groups[0].findings}


def main() -> None:
    print(f"| Nodes | False alarms in {FLEETS} fleets | 15% slowdown found | 25% slowdown found |")
    print("|---|---|---|---|")
    seeds = range(SEED, SEED + FLEETS)
    for nodes in (3, 8, 64):
        alarms = sum(bool(outliers(nodes, seed, 1)) for seed in seeds)
        found = (
            sum(("0", "0") in outliers(nodes, seed, by) for seed in seeds) for by in (1.15, 1.25)
        )
        print(f"| {nodes} | {alarms} | {' | '.join(map(str, found))} |")


if __name__ == "__main__":
    main()
