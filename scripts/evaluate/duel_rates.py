"""Measures the false alarm rate of a duel of ten cases, and how often it detects a 5% slowdown.

Each trial is stored as a file in --scratch. Run this script again to resume, or with a larger
--trials to add more.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TypedDict

import plant

from streamgauge.results.grouping import identity

CASES = (
    *("query/stream/idle", "query/stream/busy", "query/event/complete", "query/event/pending"),
    *("timing/record/timed", "timing/elapsed_call", "wait/enqueue/pending", "wait/hop"),
    *("sync/round_trip", "launch/throughput"),
)
METHODS = ("slices", "processes", "cases", "compare.py")


class Trial(TypedDict):
    verdicts: dict[str, str]
    seconds: float


def duel(base: list[str], new: list[str], mode: str, pairs: int | None) -> dict[str, str]:
    command = [sys.executable, "-m", "streamgauge", "duel", shlex.join(base), shlex.join(new)]
    command += [f"--pairs={pairs}"] if pairs else []
    rows = json.loads(_output([*command, "--mode", mode, "--format", "json"]))["rows"]
    return {row["name"]: row["verdict"] for row in rows}


def compare_py(base: list[str], new: list[str], tool: Path) -> dict[str, str]:
    """Runs Google Benchmark's compare.py with its default significance level and 10 repetitions."""
    flags = [*base[1:], "--benchmark_repetitions=10", "--benchmark_min_time=0.005"]
    with tempfile.NamedTemporaryFile("r") as out:
        command = [sys.executable, str(tool), "--dump_to_json", out.name, "benchmarks"]
        _output([*command, base[0], new[0], *flags])
        tested = [row for row in json.load(out) if row["utest"]]
    verdicts = {}
    for row in tested:
        old, now = (
            statistics.median(m[key] for m in row["measurements"])
            for key in ("real_time", "real_time_other")
        )
        change = "slower" if now > old else "faster"
        verdicts[identity(row["name"])] = change if row["utest"]["time_pvalue"] < 0.05 else "same"
    return verdicts


def trial(options: argparse.Namespace, method: str, planted: str | None, index: int) -> Trial:
    name = re.sub(r"\W", "_", f"{options.device} {method} {options.pairs} {planted} {index}")
    path: Path = options.scratch / "duels" / f"{name}.json"
    if not path.exists():
        flags = [f"--device={options.device}", f"--filter=^({'|'.join(CASES)})$"]
        base = [str(plant.binary(options.scratch)), *flags]
        new = [str(plant.binary(options.scratch, [planted], 5)), *flags] if planted else base
        began = time.monotonic()
        if method == "compare.py":
            verdicts = compare_py(base, new, options.compare_py)
        else:
            verdicts = duel(base, new, method, options.pairs)
        if set(verdicts) != set(CASES):
            raise SystemExit(f"{method} returned {sorted(verdicts)} instead of the ten cases")
        path.parent.mkdir(exist_ok=True)
        staged = path.with_suffix(".part")
        staged.write_text(json.dumps(Trial(verdicts=verdicts, seconds=time.monotonic() - began)))
        staged.replace(path)
        print(f"{name}: done", file=sys.stderr)
    stored: Trial = json.loads(path.read_text())
    return stored


def table_row(method: str, identical: list[Trial], planted: dict[str, list[Trial]]) -> str:
    """A failed case also counts as a false alarm, because it would fail --fail-on-regression."""
    alarms = [
        sum(verdict in ("slower", "faster", "error") for verdict in each["verdicts"].values())
        for each in identical
    ]
    seconds = [each["seconds"] for each in identical] or [0.0]
    cells = [
        method,
        f"{sum(map(bool, alarms))} of {len(alarms)}",
        f"{sum(alarms)} of {len(alarms) * len(CASES)}",
        *(
            f"{sum(each['verdicts'][case] == 'slower' for each in trials)} of {len(trials)}"
            for case, trials in planted.items()
        ),
        f"{statistics.median(seconds):.1f} ({max(seconds):.1f})",
    ]
    return f"| {' | '.join(cells)} |"


def _output(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True, help="Folder for builds and trials.")
    parser.add_argument("--trials", type=int, default=100, help="Duels of identical binaries.")
    parser.add_argument("--planted", type=int, default=10, help="Duels per planted slowdown.")
    parser.add_argument("--method", choices=METHODS, action="append", help="Default: all methods.")
    parser.add_argument("--pairs", type=int, help="Pairs per duel. Default: chosen by the duel.")
    parser.add_argument("--device", default="host:0")
    parser.add_argument("--compare-py", type=Path, default=Path("/usr/share/benchmark/compare.py"))
    parser.add_argument("--build-only", action="store_true")
    options = parser.parse_args()
    methods = options.method or METHODS
    if "compare.py" in methods and not options.compare_py.exists():
        parser.error("compare.py was not found; pass --compare-py (Debian: libbenchmark-tools)")
    plant.binary(options.scratch)
    for case in plant.PLANTS:
        plant.binary(options.scratch, [case], 5)
    if options.build_only:
        return

    titles = ["Method", "Duels with a false alarm", "Rows with a false alarm"]
    titles += [*(f"Caught in `{case}`" for case in plant.PLANTS), "Seconds: median (longest)"]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|", flush=True)
    for method in methods:
        identical = [trial(options, method, None, i) for i in range(options.trials)]
        planted = {
            case: [trial(options, method, case, i) for i in range(options.planted)]
            for case in plant.PLANTS
        }
        print(table_row(method, identical, planted), flush=True)


if __name__ == "__main__":
    main()
