"""Measures how often a duel raises a false alarm, and how often it detects a planted slowdown.

Each trial is stored as a file in --scratch. Run this script again to resume, or with a larger
--trials to add more.
"""

import argparse
import json
import math
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypedDict

import plain_benchmark
import plant

from streamgauge.analysis.duel.decision import decide
from streamgauge.measure.duel import DuelOptions, duel_benchmarks
from streamgauge.measure.served import ServedBenchmark
from streamgauge.results.grouping import identity
from streamgauge.results.model import Case

CASES = (
    *("query/stream/idle", "query/stream/busy", "query/event/complete", "query/event/pending"),
    *("timing/record/timed", "timing/elapsed_call", "wait/enqueue/pending", "wait/hop"),
    *("sync/round_trip", "launch/throughput"),
)
METHODS = ("slices", "processes", "cases", "compare.py")
# The bytes by which the code is moved, without and with the compiler's alignment flags.
PADDINGS = {False: (0, 16, 32, 48, 64, 1040, 4096), True: (32, 1040, 4096)}
PLAIN_BUDGET = 4.5  # The rest of the second per case is for starting Python and for the output.
SUITE_GROUPS = 5  # Each duel of the whole suite slows one such group of the core cases.

Ratios = dict[str, float | None]
Outcome = tuple[dict[str, str], Ratios]  # Each case's verdict and ratio.


class Trial(TypedDict):
    verdicts: dict[str, str]
    ratios: Ratios
    seconds: float


def duel(base: Sequence[str], new: Sequence[str], *flags: str) -> Outcome:
    """A counter appears only if it changed, because it can fail a job but is not a case."""
    command = [sys.executable, "-m", "streamgauge", "duel", shlex.join(base), shlex.join(new)]
    found = json.loads(_output([*command, *flags, "--format=json"]))
    verdicts = {row["name"]: row["verdict"] for row in found["rows"]}
    for row in found["counters"]:
        if row["verdict"] in ("slower", "faster"):
            verdicts[f"{row['name']} {row['counter']}"] = row["verdict"]
    return verdicts, {row["name"]: row["ratio"] for row in found["rows"]}


def compare_py(base: Sequence[str], new: Sequence[str], tool: Path, seconds: float) -> Outcome:
    """Runs Google Benchmark's compare.py with its default significance level and 10 repetitions."""
    flags = [*base[1:], "--benchmark_repetitions=10", f"--benchmark_min_time={seconds}"]
    with tempfile.NamedTemporaryFile("r") as out:
        command = [sys.executable, str(tool), "--dump_to_json", out.name, "benchmarks"]
        _output([*command, base[0], new[0], *flags])
        tested = [row for row in json.load(out) if row["utest"]]
    verdicts: dict[str, str] = {}
    ratios: Ratios = {}
    for row in tested:
        old, now = (
            statistics.median(m[key] for m in row["measurements"])
            for key in ("real_time", "real_time_other")
        )
        name, change = identity(row["name"]), "slower" if now > old else "faster"
        verdicts[name] = change if row["utest"]["time_pvalue"] < 0.05 else "same"
        ratios[name] = now / old
    return verdicts, ratios


class Scaled(ServedBenchmark):
    """Reports 10% more time for the cases in `slowed`. The noise is that of the real case."""

    slowed: Sequence[str] = ()

    def sample(self, names: Sequence[str], seconds: float, repetitions: int = 1) -> dict[str, Case]:
        cases = super().sample(names, seconds, repetitions)
        for name in cases.keys() & self.slowed:
            samples = (replace(s, real_ns=1.1 * s.real_ns) for s in cases[name].samples)
            cases[name] = replace(cases[name], samples=tuple(samples))
        return cases


def duel_suite(base: Sequence[str], new: Sequence[str], scaled: Sequence[str]) -> Outcome:
    began = time.monotonic()
    sides = ServedBenchmark(base), Scaled(new)
    sides[1].slowed = scaled
    measured = duel_benchmarks(
        sides, "slices", DuelOptions(budget=60), lambda _: None, lambda: time.monotonic() - began
    )
    rows = decide(measured).rows
    return {row.name: row.verdict for row in rows}, {row.name: row.ratio for row in rows}


@dataclass(frozen=True, slots=True)
class Experiments:
    """Each public method yields one Markdown table, line by line."""

    scratch: Path
    methods: Sequence[str]
    count: int | None
    device: str
    tool: Path
    deadline: float = math.inf  # After this time, a setting gets no trial beyond its first.

    def identical(self) -> Iterator[str]:
        """Short duels between identical copies of streamgauge-bench, with ten cases."""
        yield _header("Method", *_ALARM_TITLES, "Seconds: median (longest)")
        for method in self.methods:
            side, budget = self._ten_cases(), "--budget=6" if method == "cases" else "--budget=2"
            run = self._method(method, side, side, f"--mode={method}", budget)
            yield table_row(method, self._trials(f"identical {method}", 100, run), len(CASES))

    def identical_plain(self) -> Iterator[str]:
        """Duels of 2 seconds between identical plain programs, with a margin of 0.5%."""
        yield _header("Method", *_ALARM_TITLES, "Seconds: median (longest)")
        for method in self._plain_methods():
            trials = self._trials(f"identical plain {method}", 100, self._plain(method, budget=2))
            yield table_row(method, trials, len(plain_benchmark.CASES))

    def planted(self) -> Iterator[str]:
        """Default duels of ten cases, three of which are 5% slower."""
        yield _header("Method", *(f"`{case}`" for case in plant.PLANTS), "Seconds")
        for method in self.methods:
            run = self._method(method, self._ten_cases(), self._ten_cases(5), f"--mode={method}")
            trials = self._trials(f"planted {method}", 10, run)
            cells = (caught([(each, case) for each in trials]) for case in plant.PLANTS)
            yield _line(method, *cells, _seconds(trials))

    def same(self) -> Iterator[str]:
        """The rows that 30 seconds show to be the same between identical binaries."""
        yield _header("Method", "Rows that are `same`, in each duel", "Seconds")
        for method in (method for method in self.methods if method != "compare.py"):
            side = self._ten_cases()
            run = partial(duel, side, side, f"--mode={method}", "--budget=30")
            trials = self._trials(f"same {method}", 5, run)
            counts = (str(list(each["verdicts"].values()).count("same")) for each in trials)
            yield _line(method, ", ".join(counts), _seconds(trials))

    def small(self) -> Iterator[str]:
        """A plain Google Benchmark program, in which each case in turn is 1% slower."""
        yield _header("Method", "Detected", "Missed", "False alarms in the other rows", "Seconds")
        names = plain_benchmark.CASES
        for method in self._plain_methods():
            found = [
                (each, name)
                for name in names
                for each in self._trials(f"small {method} {name}", 4, self._plain(method, name))
            ]
            others = [v for each, name in found for n, v in each["verdicts"].items() if n != name]
            alarms = f"{_alarms(others)} of {len(others)}"
            yield _line(
                method, caught(found), _missed(found), alarms, _seconds([t for t, _ in found])
            )

    def layout(self) -> Iterator[str]:
        """The plain program against itself with its code moved, judged with a margin of 0.5%."""
        yield _header("Bytes moved", "Aligned", *(f"`{name}`" for name in plain_benchmark.CASES))
        for aligned, padding in ((a, p) for a, paddings in PADDINGS.items() for p in paddings):
            run = self._plain("cases", padding=padding, aligned=aligned)
            for each in self._trials(f"layout {padding} {aligned}", 1, run):
                cells = (
                    f"{each['ratios'][name]:.3f} {each['verdicts'][name]}"
                    for name in plain_benchmark.CASES
                )
                yield _line(f"{padding:,}", "Yes" if aligned else "No", *cells)

    def suite(self) -> Iterator[str]:
        """The whole suite in 60 seconds, with core cases that are 10% slower."""
        base, new = self._bench(), self._bench(10)
        listed = ServedBenchmark(base).cases
        core = [n for n, c in listed.items() if c.core and not c.skip and n not in plant.PLANTS]
        planted, scaled, others = [], [], Counter[str]()
        for group in range(SUITE_GROUPS):
            names = core[group::SUITE_GROUPS]
            for each in self._trials(f"suite {group}", 1, partial(duel_suite, base, new, names)):
                planted += [(each, name) for name in plant.PLANTS]
                scaled += [(each, name) for name in names]
                unchanged = each["verdicts"].keys() - {*names, *plant.PLANTS}
                others.update(each["verdicts"][n] for n in unchanged if not listed[n].skip)
        yield _header("Slowdown", "Detected", "Missed")
        for title, found in (("Planted in the code", planted), ("Added to the samples", scaled)):
            yield _line(title, caught(found), _missed(found))
        yield f"\nOther rows: {', '.join(f'{n} {verdict}' for verdict, n in others.most_common())}"

    def _bench(self, percent: int = 0) -> list[str]:
        binary = plant.binary(self.scratch, list(plant.PLANTS) if percent else (), percent)
        return [str(binary), f"--device={self.device}"]

    def _ten_cases(self, percent: int = 0) -> list[str]:
        return [*self._bench(percent), f"--filter=^({'|'.join(CASES)})$"]

    def _plain_methods(self) -> list[str]:
        return [method for method in self.methods if method in ("cases", "compare.py")]

    def _plain(
        self,
        method: str,
        slowed: str = "",
        *,
        padding: int = 0,
        aligned: bool = False,
        budget: float = PLAIN_BUDGET,
    ) -> Callable[[], Outcome]:
        base = [str(plain_benchmark.binary(self.scratch, aligned=aligned))]
        new = [str(plain_benchmark.binary(self.scratch, slowed, padding, aligned))]
        if method == "compare.py":  # Its 100 repetitions get about the same time as a duel.
            return partial(compare_py, base, new, self.tool, budget / 150)
        return partial(duel, base, new, "--margin=0.5", f"--budget={budget}")

    def _method(
        self, method: str, base: Sequence[str], new: Sequence[str], *flags: str
    ) -> Callable[[], Outcome]:
        if method == "compare.py":
            return partial(compare_py, base, new, self.tool, 0.005)
        return partial(duel, base, new, *flags)

    def _trials(self, name: str, usual_count: int, run: Callable[[], Outcome]) -> list[Trial]:
        trials: list[Trial] = []
        for index in range(self.count or usual_count):
            stem = re.sub(r"\W", "_", f"{self.device} {name} {index}")
            if not (path := self.scratch / "duels" / f"{stem}.json").exists():
                if (began := time.monotonic()) > self.deadline and trials:
                    break
                verdicts, ratios = run()
                trial = Trial(verdicts=verdicts, ratios=ratios, seconds=time.monotonic() - began)
                path.parent.mkdir(exist_ok=True)
                path.with_suffix(".part").write_text(json.dumps(trial))
                path.with_suffix(".part").replace(path)
            trials.append(json.loads(path.read_text()))
        return trials


TABLES = ("identical", "identical_plain", "planted", "same", "small", "layout", "suite")
_ALARM_TITLES = ("Duels with a false alarm", "Rows with a false alarm", "Rows that are `same`")


def table_row(method: str, identical: Sequence[Trial], cases: int) -> str:
    if any(len(each["ratios"]) != cases for each in identical):
        raise SystemExit(f"{method} did not return all {cases} cases")
    verdicts = [list(each["verdicts"].values()) for each in identical]
    alarms, rows = list(map(_alarms, verdicts)), len(identical) * cases
    return _line(
        method,
        f"{sum(map(bool, alarms))} of {len(alarms)}",
        f"{sum(alarms)} of {rows:,}",
        f"{sum(each.count('same') for each in verdicts)}",
        _seconds(identical),
    )


def _alarms(verdicts: Sequence[str]) -> int:
    """A failed case also counts as a false alarm, because it would fail --fail-on-regression."""
    return sum(verdict in ("slower", "faster", "error") for verdict in verdicts)


def caught(slowed: Sequence[tuple[Trial, str]]) -> str:
    return f"{sum(each['verdicts'][name] == 'slower' for each, name in slowed)} of {len(slowed)}"


def _missed(slowed: Sequence[tuple[Trial, str]]) -> str:
    """A miss is worse if its verdict is `same` than if it is `inconclusive`."""
    found = Counter((name, each["verdicts"][name]) for each, name in slowed)
    return ", ".join(
        f"`{name}` ({count} {verdict})"
        for (name, verdict), count in sorted(found.items())
        if verdict != "slower"
    )


def _seconds(trials: Sequence[Trial]) -> str:
    seconds = [each["seconds"] for each in trials]
    return f"{statistics.median(seconds):.1f} ({max(seconds):.1f})"


def _header(*titles: str) -> str:
    return f"{_line(*titles)}\n{'|---' * len(titles)}|"


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _output(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True, help="Folder for builds and trials.")
    parser.add_argument("--table", choices=TABLES, action="append", help="Default: all tables.")
    parser.add_argument("--method", choices=METHODS, action="append", help="Default: all methods.")
    parser.add_argument("--trials", type=int, help="Duels per setting. Default: by table.")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="Stop adding trials after this time."
    )
    parser.add_argument("--device", default="host:0")
    parser.add_argument("--compare-py", type=Path, default=Path("/usr/share/benchmark/compare.py"))
    options = parser.parse_args()
    methods = options.method or METHODS
    if "compare.py" in methods and not options.compare_py.exists():
        parser.error("compare.py was not found; pass --compare-py (Debian: libbenchmark-tools)")
    deadline = time.monotonic() + options.seconds
    experiments = Experiments(
        options.scratch, methods, options.trials, options.device, options.compare_py, deadline
    )
    for table in options.table or TABLES:
        measure = getattr(experiments, table)
        print(f"\n{measure.__doc__}\n")
        for line in measure():
            print(line, flush=True)


if __name__ == "__main__":
    main()
