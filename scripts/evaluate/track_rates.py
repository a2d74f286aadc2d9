"""How well `track` finds planted steps, how often it cries wolf, and the same for its rivals."""

import argparse
import json
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from histories import KINDS, History, history

from streamgauge.analysis.reduced import MetricKey, ReducedResult
from streamgauge.analysis.track.tracking import Kind, Tracking, track
from streamgauge.git.ancestry import Ancestry

WITHIN = 2  # commits


def tracked(times: Sequence[float] | np.ndarray) -> Tracking:
    runs = [
        ReducedResult(
            f"{i}",
            None,
            None,
            {"commit": f"{i}"},
            "",
            {MetricKey("case", 1): float(ns)},
            {},
            {},
            (),
        )
        for i, ns in enumerate(times)
    ]
    return track(runs, Ancestry("HEAD", {run.source: "" for run in runs}))


def places(tracking: Tracking, kind: Kind = "step") -> list[int]:
    return sorted(change.point.position for _, change in tracking.changes(kind))


def score(histories: Sequence[History], found: Sequence[list[int]]) -> tuple[float, float, float]:
    """F1, precision and recall. Planted steps lie far apart, so each can match one report."""
    hits = sum(
        any(abs(step - place) <= WITHIN for place in reported)
        for each, reported in zip(histories, found, strict=True)
        for step in each.steps
    )
    planted, claimed = sum(len(each.steps) for each in histories), sum(map(len, found))
    return 2 * hits / (planted + claimed), hits / max(claimed, 1), hits / planted


def print_steps(stepped: list[History], methods: dict[str, list[list[int]]]) -> None:
    """Each method's findings are those of `stepped`, and then those of the quiet series."""
    print(f"| Method | F1 | Precision | Recall | Quiet series flagged | {' | '.join(KINDS)} |")
    print("|---" * (5 + len(KINDS)) + "|")
    for method, found in methods.items():
        loud, quiet = found[: len(stepped)], found[len(stepped) :]
        cells = [f"{value:.3f}" for value in score(stepped, loud)]
        cells.append(f"{sum(map(bool, quiet))} of {len(quiet)}")
        for kind in KINDS:
            own = [i for i, each in enumerate(stepped) if each.kind == kind]
            cells.append(f"{score([stepped[i] for i in own], [loud[i] for i in own])[0]:.2f}")
        print(f"| {method} | {' | '.join(cells)} |")


def print_rest(quiet: list[History]) -> None:
    def changed(factors: Sequence[float] | np.ndarray) -> list[Tracking]:
        padded = np.concatenate((np.ones(200 - len(factors)), factors))
        return [tracked(each.times * padded) for each in quiet]

    same, ramp = changed([]), changed(np.linspace(1, 1.2, 200))
    doubled = changed([2] * 60 + [2.2] * 60)
    events: dict[str, Sequence[object]] = {
        "Nothing changed: drift is reported": [places(t, "drift") for t in same],
        "Nothing changed: the gate fails": [t.regressions for t in same],
        "The newest commit is 10% slower: the gate fails": [t.regressions for t in changed([1.1])],
        "The newest commit is 25% slower: the gate fails": [t.regressions for t in changed([1.25])],
        "The newest 3 are 10% slower: the gate fails": [t.regressions for t in changed([1.1] * 3)],
        "The newest 3 are 25% slower: the gate fails": [t.regressions for t in changed([1.25] * 3)],
        "25% slower for 10 commits: the gate fails": [t.regressions for t in changed([1.25] * 10)],
        "A 10% step after a doubling is found": [
            [p for p in places(t) if abs(p - 140) <= WITHIN] for t in doubled
        ],
        "A steady rise of 20%: drift is reported": [places(t, "drift") for t in ramp],
        "A steady rise of 20%: a step is reported": [places(t) for t in ramp],
    }
    print(f"\n| Of {len(quiet) // len(KINDS)} series of each kind | {' | '.join(KINDS)} |")
    print("|---" * (1 + len(KINDS)) + "|")
    for title, seen in events.items():
        kinds = [each.kind for each, happened in zip(quiet, seen, strict=True) if happened]
        print(f"| {title} | {' | '.join(str(kinds.count(kind)) for kind in KINDS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=10_000, help="lower ones were used for tuning")
    parser.add_argument("--series", type=int, default=300, help="with steps, and as many without")
    parser.add_argument("--rivals", metavar="PYTHON", help="one that has asv and apache-otava")
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.series)
    stepped = [history(seed, steps=1 + seed // len(KINDS) % 3) for seed in seeds]
    quiet = [history(seed, steps=0) for seed in seeds]
    series = [each.times.tolist() for each in stepped + quiet]
    methods = {"streamgauge": [places(tracked(times)) for times in series]}
    if options.rivals:
        command = [options.rivals, Path(__file__).with_name("step_rivals.py")]
        methods |= json.loads(subprocess.check_output(command, input=json.dumps(series), text=True))
    print_steps(stepped, methods)
    print_rest(quiet)


if __name__ == "__main__":
    main()
