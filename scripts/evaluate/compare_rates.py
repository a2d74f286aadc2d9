"""Measures the false alarm rate of `compare`, and how often it detects a 25% slowdown.

Each run uses the default settings and is stored in a folder in --scratch. Run this script again to
resume, or with a larger --runs to add more.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import plant

from streamgauge.analysis.compare.comparison import Comparison
from streamgauge.analysis.compare.conclusion import Outcome, conclude
from streamgauge.analysis.compare.stored import compare
from streamgauge.results.legacy_names import CORE_PATTERN
from streamgauge.results.model import Result
from streamgauge.results.read import load, result_files


def default_run(binary: Path, device: str, cases: str, folder: Path) -> Result:
    if not folder.exists():
        staged = folder.with_suffix(".part")
        shutil.rmtree(staged, ignore_errors=True)
        (staged / "bin").mkdir(parents=True)
        (staged / "bin" / "streamgauge-bench").symlink_to(binary.absolute())
        command = [sys.executable, "-m", "streamgauge", "run", "--device", device, "--no-check"]
        subprocess.run(
            [*command, "--filter", cases, "--output", str(staged)],
            env=os.environ | {"STREAMGAUGE_BIN": str(staged / "bin")},
            stdout=subprocess.DEVNULL,
            check=False,  # A run with a failed case is counted like any other run.
        )
        result_files(staged)
        staged.rename(folder)
    return load(result_files(folder)[0])


def scaled(run: Result, factor: float) -> Result:
    cases = {
        name: replace(
            case, samples=tuple(replace(s, real_ns=s.real_ns * factor) for s in case.samples)
        )
        for name, case in run.cases.items()
    }
    return replace(run, cases=cases)


def rate(title: str, outcomes: Iterable[bool]) -> None:
    counts = Counter(outcomes)
    share = counts[True] / max(counts.total(), 1)
    print(f"| {title} | {counts[True]:,} of {counts.total():,} | {share:.1%} |")


def report(plain: list[Result], planted: list[Result]) -> None:
    def compared(pairs: Iterable[tuple[Result, Result]]) -> list[Comparison]:
        return [compare([base], [new]) for base, new in pairs]

    identical = compared(itertools.combinations(plain, 2))
    rows = [row for each in identical for row in each.rows if row.verdict != "missing"]
    counters = [row for each in identical for row in each.counters]
    alarms = ("slower", "faster", "error")
    print("| Between two default runs | Count | Share |\n|---|---|---|")
    rate("Identical code: rows with a false alarm", (row.verdict in alarms for row in rows))
    rate("Identical code: counters with a false alarm", (row.verdict in alarms for row in counters))
    rate("Identical code: rows called `same`", (row.verdict == "same" for row in rows))
    rate("Identical code: fails `--fail-on-regression`", (bool(c.failures()) for c in identical))
    for outcome in get_args(Outcome):
        ends = (conclude(each).outcome == outcome for each in identical)
        rate(f"Identical code: the outcome is `{outcome}`", ends)
    rate("Identical code: rows with a slow tail", (row.reason == "slow tail" for row in rows))

    slower = compared((a, scaled(b, 1.25)) for a, b in itertools.permutations(plain, 2))
    rows = [row for each in slower for row in each.rows if row.compared]
    title = "25% added to the measured samples: caught"
    rate(title, (row.verdict == "slower" for row in rows))
    for family in sorted({row.name.partition("/")[0] for row in rows}):
        own = (row for row in rows if row.name.startswith(f"{family}/"))
        rate(f"{title} in `{family}/`", (row.verdict == "slower" for row in own))

    rows = [row for each in compared(itertools.product(plain, planted)) for row in each.rows]
    for case in plant.PLANTS:
        own = (row for row in rows if row.name == case)
        rate(f"25% planted in the code of `{case}`: caught", (r.verdict == "slower" for r in own))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True, help="Folder for builds and runs.")
    parser.add_argument("--runs", type=int, default=8, help="Runs of the unchanged binary.")
    parser.add_argument("--planted", type=int, default=3, help="Runs of the slowed binary.")
    parser.add_argument("--device", default="host:0")
    parser.add_argument(
        "--filter", default=CORE_PATTERN, help="Cases to measure. Default: the core cases."
    )
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    binaries = plant.binary(options.scratch), plant.binary(options.scratch, list(plant.PLANTS), 25)
    if options.build_only:
        return
    runs: tuple[list[Result], list[Result]] = [], []
    for index in range(max(options.runs, options.planted)):
        for binary, wanted, done in zip(
            binaries, (options.runs, options.planted), runs, strict=True
        ):
            if index < wanted:
                folder = options.scratch / "runs" / options.device / f"{binary.name}-{index}"
                done.append(default_run(binary, options.device, options.filter, folder))
    report(*runs)


if __name__ == "__main__":
    main()
