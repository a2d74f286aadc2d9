"""Checks that the host back end meets its speed targets. Run it on an idle machine.

Two processes take turns to measure short slices, as in a duel. Each result is the median ratio over
several new pairs of processes, with its 99% confidence interval. Unlike in a duel, the two sides
may measure different cases.
"""

import argparse
import math
import os
import random
import statistics
from dataclasses import dataclass

import numpy as np

from streamgauge.analysis.statistics.intervals import paired
from streamgauge.measure import binaries
from streamgauge.measure.benchmark import Reply
from streamgauge.measure.serve import Server
from streamgauge.render.numbers import duration, number

SLICES = 6
SLICE_SECONDS = 0.002


@dataclass(frozen=True, slots=True)
class Target:
    case: str
    reference: str  # another device that runs the same case, or another case on host
    min_speedup: float | None = None  # the minimum ratio of the reference's time to host's time
    one_core: bool = False


QUERIES = (
    *("query/stream/idle", "query/stream/busy", "query/event/complete", "query/event/pending"),
    "layer/synchronize/generic",
)
HANDOFFS = ("sync/round_trip", "wait/hop", "launch/throughput")
TARGETS = (
    Target("sync/round_trip", "floor/ping_pong", 1 / 1.5),
    Target("wait/hop", "floor/ping_pong", 1.0),
    Target("sync/round_trip", "opencl", 30),
    Target("wait/hop", "opencl", 10),
    Target("launch/throughput", "opencl", 20),
    *(Target(case, "opencl", 3) for case in QUERIES),
    Target("timing/record/untimed", "opencl", 100),
    *(Target(case, "example") for case in (*HANDOFFS, *QUERIES, "timing/record/untimed")),
    *(Target(case, "example", 1 / 1.5) for case in ("sync/crowded", "launch/crowded")),
    # wait/hop is skipped on one core.
    *(Target(case, "example", 1 / 1.5, one_core=True) for case in HANDOFFS if case != "wait/hop"),
)


def one_pair(target: Target, order: random.Random) -> tuple[list[Reply], list[Reply]]:
    """Returns the slices of host and of the reference, without the warm-up slice."""
    device, case = (
        ("host", target.reference) if "/" in target.reference else (target.reference, target.case)
    )
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if target.one_core else []
    bench = [*pin, binaries.find(binaries.BENCH)]
    ours: list[Reply] = []
    theirs: list[Reply] = []
    with (
        Server([*bench, "--device=host"]) as host,
        Server([*bench, f"--device={device}"]) as reference,
    ):
        sides = [(host, target.case, ours), (reference, case, theirs)]
        for _ in range(1 + SLICES):
            for server, name, replies in order.sample(sides, 2):
                replies.append(server.measure(name, SLICE_SECONDS))
                if error := replies[-1].error:
                    raise SystemExit(f"{name} failed on {server.device}: {error}")
    return ours[1:], theirs[1:]


def cost(replies: list[Reply]) -> str:
    time = duration(statistics.median(reply.real_ns for reply in replies))
    cpu = [reply.row["process_cpu_ns"] for reply in replies if "process_cpu_ns" in reply.row]
    return f"{time} ({duration(statistics.median(cpu))})" if cpu else time


def row(target: Target, pairs: int, order: random.Random) -> str:
    measured = [one_pair(target, order) for _ in range(pairs)]
    ours, theirs = ([reply for pair in measured for reply in pair[side]] for side in (0, 1))
    base, new = (np.array([reply.real_ns for reply in side]) for side in (ours, theirs))
    found = paired(base, new, pairs, alpha=0.01)
    speedup = number(math.exp(found.shift))
    if found.interval:
        low, high = (number(math.exp(end)) for end in (found.interval.low, found.interval.high))
        speedup += f" ({low} to {high})"
    verdict = ""
    if target.min_speedup:
        outcome = "met" if math.exp(found.shift) >= target.min_speedup else "**missed**"
        verdict = f"{number(target.min_speedup, trim=True)}: {outcome}"
    case = f"`{target.case}`" + (" on one core" if target.one_core else "")
    return (
        f"| {case} | `{target.reference}` | {cost(ours)} | {cost(theirs)} | {speedup} | {verdict} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10, help="Process pairs; an interval needs 8.")
    parser.add_argument("--filter", default="", help="Only cases whose names contain this text.")
    options = parser.parse_args()
    order = random.Random(1)
    print("| Case | Reference | `host` (CPU) | Reference (CPU) | Reference / `host` | Target |")
    print("|---|---|---|---|---|---|")
    for target in TARGETS:
        if options.filter in target.case:
            print(row(target, options.pairs, order), flush=True)


if __name__ == "__main__":
    main()
