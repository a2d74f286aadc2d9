"""Measures the false alarm and detection rates of `fleet`, with synthetic and with real noise."""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from streamgauge.analysis.fleet.verdict import Fleet, judge_fleet
from streamgauge.analysis.statistics.reduced import MetricKey, Quartiles, ReducedResult
from streamgauge.analysis.statistics.slow_samples import SLOW, SlowSamples
from streamgauge.results.context import Context
from streamgauge.results.read import load

Random = np.random.Generator
Logs = NDArray[np.float64]  # The logarithm of each time, by node, case and process.
Noise = Callable[[Random, int], Logs]

CASES, PROCESSES, SLOWDOWN = 40, 5, 1.25
HOST_RUN = Path(__file__).parents[2] / "reports/amd-epyc-host/host-0.json"


def normal(random: Random, nodes: int, cases: int = CASES) -> Logs:
    return random.normal(0, random.uniform(0.01, 0.03, (cases, 1)), (nodes, cases, 1))


def whole_nodes(random: Random, nodes: int) -> Logs:
    return random.normal(0, 0.03, (nodes, 1, 1)) + random.normal(0, 0.02, (nodes, CASES, PROCESSES))


def two_speeds(random: Random, nodes: int) -> Logs:
    slow = random.random((nodes, CASES, PROCESSES)) < 0.3 * (random.random((CASES, 1)) < 0.25)
    return normal(random, nodes) + np.where(slow, np.log(2), 0)


def unequal(random: Random, nodes: int) -> Logs:
    noise = np.exp(random.uniform(np.log(0.005), np.log(0.1), (CASES, 1)))
    return random.normal(0, noise, (nodes, CASES, 1))


SYNTHETIC: dict[str, Noise] = {
    "1% to 3%": normal,
    "1% to 3%, 4 cases": lambda random, nodes: normal(random, nodes, 4),
    "1% to 3%, 300 cases": lambda random, nodes: normal(random, nodes, 300),
    "5%": lambda random, nodes: random.normal(0, 0.05, (nodes, CASES, 1)),
    "0.5% to 10%": unequal,
    "3% for whole nodes, 5 processes": whole_nodes,
    "Two speeds in a quarter of the cases, 5 processes": two_speeds,
    "Heavy tails": lambda random, nodes: 0.02 * random.standard_t(3, (nodes, CASES, 1)),
    "Heavy tails, 5 processes": lambda r, nodes: 0.02 * r.standard_t(3, (nodes, CASES, PROCESSES)),
}


def resampled(series: list[list[float]], processes: int) -> Noise:
    """Draws each case of each node from consecutive values of one real series."""
    logs = [np.log(values) for values in series if len(values) >= 30 and min(values) > 0]

    def noise(random: Random, nodes: int) -> Logs:
        chosen = [logs[i] for i in random.choice(len(logs), CASES)]
        picks = [random.integers(len(each), size=(nodes, 1)) + range(processes) for each in chosen]
        cases = [each.take(at, mode="wrap") for each, at in zip(chosen, picks, strict=True)]
        return np.stack(cases, axis=1)

    return noise


def is_level(values: list[float]) -> bool:
    """Whether a series has no lasting change of 5%, which could come from a change of its code."""
    return bool(np.ptp(median_filter(np.log(values), 5, mode="mirror")) < np.log(1.05))


def real(folder: Path | None) -> Iterator[tuple[str, Noise]]:
    cases = load(HOST_RUN).cases.values()
    times = [[sample.real_ns for sample in case.samples] for case in cases]
    yield "Real: `host` on a shared machine, 5 processes", resampled(times, PROCESSES)
    yield "Real: `host` on a shared machine", resampled(times, 1)
    if folder:
        traces = json.loads(gzip.decompress((folder / "latency.json.gz").read_bytes())).values()
        quiet = [part.tolist() for t in traces for part in np.split(t["values"], t["labels"])]
        yield "Real: network latency, 5 processes", resampled(quiet, PROCESSES)
        yield "Real: network latency", resampled(quiet, 1)
        histories = json.loads(gzip.decompress((folder / "ci_histories.json.gz").read_bytes()))
        runs = [commit["ns"] for commit in histories["mrmath:Benchmark"][-30:]]
        series = [[run[case] for run in runs if case in run] for case in runs[-1]]
        yield "Real: CI of mr-math", resampled(list(filter(is_level, series)), 1)


def judge(logs: Logs, drivers: NDArray[np.bool_]) -> Fleet:
    """Reduces one or five processes as `reduce_result` does, but for all cases at once."""
    keys = [MetricKey(str(case), 1) for case in range(logs.shape[1])]
    several = logs.shape[2] == PROCESSES
    runs = []
    for node, ordered in enumerate(np.sort(logs)):
        kept = ordered[:, 1:-1] if several else ordered
        times = dict(zip(keys, np.exp(kept.mean(axis=1)).tolist(), strict=True))
        values = zip(keys, np.exp(ordered).tolist(), strict=True) if several else ()
        quartiles = {key: Quartiles.of(each) for key, each in values}
        counts = np.sum(ordered > kept.mean(axis=1, keepdims=True) + np.log(SLOW), axis=1)
        slow = {str(case): SlowSamples(int(n), PROCESSES) for case, n in enumerate(counts) if n}
        context = Context({"driver_version": str(drivers[node])})
        run = ReducedResult(
            str(node), context, {}, times=times, quartiles=quartiles, slow_samples=slow
        )
        runs.append(run)
    return judge_fleet(runs)


def uniform(random: Random, logs: Logs) -> tuple[bool, bool]:
    """Has two equally fast drivers. Returns whether anything is found, and whether it passes."""
    fleet = judge(logs, random.random(len(logs)) < 0.5)
    (group,) = fleet.groups
    return bool(group.splits or group.findings), fleet.outcome == "no regression"


def planted(random: Random, logs: Logs, *, every_case: bool, explained: bool) -> tuple[bool, bool]:
    """Slows from one node to all but one. Returns whether it is found, and whether it passes."""
    slow = random.permutation(len(logs)) < random.integers(1, len(logs))
    logs[slow, : None if every_case else 1] += np.log(SLOWDOWN)
    fleet = judge(logs, slow & explained)
    (group,) = fleet.groups
    reported = [
        {int(member.node) for member in split.slower}
        for split in group.splits
        if "driver_version" in split.explained_by or not explained
    ]
    if not explained:
        for finding in group.findings:
            if every_case or finding.name == "0":
                own = {int(finding.member.node)}
                reported.append(own if finding.is_bad else set(range(len(logs))) - own)
    found = set(np.flatnonzero(slow).tolist()) in reported
    return found, fleet.outcome == "no regression"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="The folder with the real series.")
    parser.add_argument("--uniform", type=int, default=400, help="Uniform fleets per row.")
    parser.add_argument("--split", type=int, default=100, help="Split fleets per table cell.")
    parser.add_argument("--nodes", type=int, nargs="+", default=[8, 8, 16, 64], help="Fleet sizes.")
    parser.add_argument("--seed", type=int, default=50_000)
    parser.add_argument("--only", default="", help="Only the rows that contain this text.")
    arguments = parser.parse_args()

    columns = [(every, explained) for every in (True, False) for explained in (True, False)]
    print(
        "| Noise | False alarms | Uniform, cleared | All cases, driver | All cases "
        "| One case, driver | One case | Split, cleared |"
    )
    print("|---" * 8 + "|")
    for title, noise in [*SYNTHETIC.items(), *real(arguments.series)]:
        if arguments.only not in title:
            continue
        random = np.random.default_rng(arguments.seed)
        sizes = np.resize(arguments.nodes, max(arguments.uniform, arguments.split)).tolist()
        quiet = [uniform(random, noise(random, n)) for n in sizes[: arguments.uniform]]
        alarms, passes = np.mean(quiet, axis=0)
        outcomes = np.array(
            [
                [
                    planted(random, noise(random, n), every_case=every, explained=explained)
                    for n in sizes[: arguments.split]
                ]
                for every, explained in columns
            ]
        )
        found = " | ".join(f"{rate:.0%}" for rate in outcomes[..., 0].mean(axis=1))
        cleared = outcomes[..., 1].sum()
        print(f"| {title} | {alarms:.2%} | {passes:.0%} | {found} | {cleared} |", flush=True)
    print(f"\nThis took {time.process_time():.0f} s of CPU time.")


if __name__ == "__main__":
    main()
