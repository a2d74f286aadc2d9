"""How often `fleet` names a node of a made-up, even fleet, and how often it finds a slow one."""

import numpy as np

from streamgauge.analysis.fleet.outliers import find_outliers
from streamgauge.analysis.reduced import MetricKey, ReducedResult

CASES, FLEETS, SEED = 40, 100, 10_000


def named(nodes: int, seed: int, slowdown: float) -> set[tuple[str, str]]:
    """Each case has a noise of 1 to 3% of its own. The first node is slowed in the first case."""
    random = np.random.default_rng([seed, nodes])
    times = random.lognormal(7, random.uniform(0.01, 0.03, CASES), (nodes, CASES))
    times[0, 0] *= slowdown
    keys = [MetricKey(str(case), 1) for case in range(CASES)]
    runs = [
        ReducedResult(str(node), None, None, {}, "", dict(zip(keys, own, strict=True)), {}, {}, ())
        for node, own in enumerate(times.tolist())
    ]
    return {(found.member.node, found.name) for found in find_outliers(runs).groups[0].findings}


def main() -> None:
    print(f"| Nodes | Of {FLEETS} even fleets, any node named | 15% slower, found | 25% |")
    print("|---|---|---|---|")
    seeds = range(SEED, SEED + FLEETS)
    for nodes in (3, 8, 64):
        alarms = sum(bool(named(nodes, seed, 1)) for seed in seeds)
        found = (sum(("0", "0") in named(nodes, seed, by) for seed in seeds) for by in (1.15, 1.25))
        print(f"| {nodes} | {alarms} | {' | '.join(map(str, found))} |")


if __name__ == "__main__":
    main()
