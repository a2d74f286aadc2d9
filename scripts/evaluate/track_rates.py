"""Measures the detection and false alarm rates of `track` and its rivals on synthetic series."""

import argparse
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import track_gate
from histories import KINDS, History, history

from streamgauge.analysis.track.gate import decide
from streamgauge.analysis.track.tracking import Kind, Tracking

TOLERANCE = 2  # how many commits a reported step may be from the planted one
RIVALS_HELP = "A Python with asv, apache-otava and ruptures."


def tracked(times: Sequence[float] | np.ndarray) -> Tracking:
    return track_gate.tracked([{"case": float(ns)} for ns in times])


def places(tracking: Tracking, kind: Kind = "step") -> list[int]:
    return sorted(change.point.position for _, change in tracking.changes(kind))


def detect(series: list[list[float]], rivals: str | None) -> dict[str, list[list[int]]]:
    """Returns the steps that each method finds in each series."""
    methods = {"streamgauge": [places(tracked(times)) for times in series]}
    if rivals:
        command = [rivals, str(Path(__file__).with_name("step_rivals.py"))]
        methods |= json.loads(subprocess.check_output(command, input=json.dumps(series), text=True))
    return methods


def score(histories: Sequence[History], found: Sequence[list[int]]) -> tuple[float, float, float]:
    """Returns F1, precision and recall. Steps are far apart, so a report matches at most one."""
    hits = sum(
        any(abs(step - place) <= TOLERANCE for place in reported)
        for each, reported in zip(histories, found, strict=True)
        for step in each.steps
    )
    planted, claimed = sum(len(each.steps) for each in histories), sum(map(len, found))
    return 2 * hits / (planted + claimed), hits / max(claimed, 1), hits / planted


def print_steps(stepped: list[History], methods: dict[str, list[list[int]]]) -> None:
    """Each method lists its findings for `stepped` first, and then for the series without steps."""
    print(f"| Method | F1 | Precision | Recall | False alarms | {' | '.join(KINDS)} |")
    print("|---" * (5 + len(KINDS)) + "|")
    for method, found in methods.items():
        with_steps, flat = found[: len(stepped)], found[len(stepped) :]
        cells = [f"{value:.3f}" for value in score(stepped, with_steps)]
        cells.append(f"{sum(map(bool, flat))} of {len(flat)}")
        for kind in KINDS:
            own = [i for i, each in enumerate(stepped) if each.kind == kind]
            cells.append(f"{score([stepped[i] for i in own], [with_steps[i] for i in own])[0]:.2f}")
        print(f"| {method} | {' | '.join(cells)} |")


def print_scenarios(flat: list[History]) -> None:
    def changed(factors: Sequence[float] | np.ndarray) -> list[Tracking]:
        padded = np.concatenate((np.ones(200 - len(factors)), factors))
        return [tracked(each.times * padded) for each in flat]

    same, ramp = changed([]), changed(np.linspace(1, 1.2, 200))
    slowed = [decide(t) for t in changed([1.25])]
    doubled = changed([2] * 60 + [2.2] * 60)
    events: dict[str, Sequence[object]] = {
        "Nothing changed: drift is reported": [places(t, "drift") for t in same],
        "Nothing changed: the check fails": [decide(t).regressions for t in same],
        "The newest commit is 10% slower: the check fails": [
            decide(t).regressions for t in changed([1.1])
        ],
        "The newest commit is 25% slower: the check fails": [v.regressions for v in slowed],
        "The newest commit is 25% slower: no regression is reported": [
            v.outcome == "no regression" for v in slowed
        ],
        "The newest 3 are 10% slower: the check fails": [
            decide(t).regressions for t in changed([1.1] * 3)
        ],
        "The newest 3 are 25% slower: the check fails": [
            decide(t).regressions for t in changed([1.25] * 3)
        ],
        "25% slower for 10 commits: the check fails": [
            decide(t).regressions for t in changed([1.25] * 10)
        ],
        "A 10% step after a doubling is found": [
            [p for p in places(t) if abs(p - 140) <= TOLERANCE] for t in doubled
        ],
        "A steady rise of 20%: drift is reported": [places(t, "drift") for t in ramp],
        "A steady rise of 20%: a step is reported": [places(t) for t in ramp],
    }
    print(f"\n| Of {len(flat) // len(KINDS)} series of each kind | {' | '.join(KINDS)} |")
    print("|---" * (1 + len(KINDS)) + "|")
    for title, seen in events.items():
        kinds = [each.kind for each, happened in zip(flat, seen, strict=True) if happened]
        print(f"| {title} | {' | '.join(str(kinds.count(kind)) for kind in KINDS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seed", type=int, default=10_000, help="Lower seeds were used for tuning."
    )
    parser.add_argument(
        "--series", type=int, default=300, help="Series with steps, and series without."
    )
    parser.add_argument("--rivals", metavar="PYTHON", help=RIVALS_HELP)
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.series)
    stepped = [history(seed, steps=1 + seed // len(KINDS) % 3) for seed in seeds]
    flat = [history(seed, steps=0) for seed in seeds]
    series = [each.times.tolist() for each in stepped + flat]
    print_steps(stepped, detect(series, options.rivals))
    print_scenarios(flat)


if __name__ == "__main__":
    main()
