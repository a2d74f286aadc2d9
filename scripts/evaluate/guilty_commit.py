"""Plants a 10% slowdown in one of 30 commits and searches for it. One commit is broken."""

import argparse
import json
import random
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

COMMITS = 30
BUILD = ("--build", "c++ -O2 bench.cpp -o bench -lbenchmark -lpthread", "--bench", "./bench")
PROGRAM = """\
#include <benchmark/benchmark.h>

const char* release = "{release}";

// Each multiplication depends on the previous one, so the time is proportional to `links`.
static void chain(benchmark::State& state, int links) {{
  unsigned long value = 1;
  for (auto _ : state) {{
    for (int i = 0; i < links; ++i) benchmark::DoNotOptimize(value = value * value + 1);
  }}
}}
BENCHMARK_CAPTURE(chain, slowed, {links});
BENCHMARK_CAPTURE(chain, steady, 1000);
{ending}
"""


def plant(repository: Path, percents: Sequence[int], broken: int | None = None) -> list[str]:
    """Creates the repository if it does not exist, and returns its commits, oldest first.

    `percents` gives the additional work of the slowed case in each commit.
    """

    def git(*arguments: str) -> str:
        author = ("-c", "user.name=Plant", "-c", "user.email=plant@example.invalid")
        return subprocess.check_output(["git", "-C", repository, *author, *arguments], text=True)

    if not repository.exists():
        repository.mkdir(parents=True)
        git("init", "--quiet")
        for n, percent in enumerate(percents):
            ending = "#error left unfinished" if n == broken else "BENCHMARK_MAIN();"
            source = PROGRAM.format(release="I" * n, links=1000 + 10 * percent, ending=ending)
            (repository / "bench.cpp").write_text(source)
            git("add", "bench.cpp")
            git("commit", "--quiet", "--message", f"Commit {n}")
    return git("rev-list", "--reverse", "HEAD").split()


def streamgauge(*arguments: str | Path) -> tuple[str, float]:
    began = time.monotonic()
    command = [sys.executable, "-m", "streamgauge", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        raise SystemExit(f"streamgauge {arguments[0]} printed no output")
    return done.stdout, time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, required=True, help="Folder for the working files.")
    parser.add_argument("--seed", type=int, default=0, help="Chooses the slowed commit.")
    parser.add_argument("--only", choices=("bisect", "backfill", "track"))
    options = parser.parse_args()
    broken = (COMMITS - 1) // 2  # the first commit that bisect tries
    # `track` needs five commits on each side. Next to the broken commit, the answer is a range.
    places = [n for n in range(5, COMMITS - 5) if n not in (broken, broken + 1)]
    slowed = random.Random(options.seed).choice(places)
    repository, history = (options.scratch / f"{n}-{options.seed}" for n in ("repo", "history"))
    commits = plant(repository, [10 * (n >= slowed) for n in range(COMMITS)], broken)
    number = {sha: n for n, sha in enumerate(commits)}
    where = ("--repo", repository)
    print(f"planted: commit {slowed} is 10% slower in chain/slowed; {broken} does not build")

    correct = True
    if options.only in (None, "bisect"):
        flags = ("--filter=chain/slowed", "--format=json", *where, *BUILD)
        output, seconds = streamgauge("bisect", commits[0], commits[-1], *flags)
        found = json.loads(output)
        correct = found["commit"] == commits[slowed]
        print(
            f"bisect: commit {number.get(found['commit'])}, ratio {found['ratio']:.3f} "
            f"({found['low']:.3f} to {found['high']:.3f}), "
            f"skipped {[number[sha] for sha in found['skipped']]}, in {seconds:.0f} s"
        )
    if options.only in (None, "backfill"):
        output, seconds = streamgauge("backfill", "HEAD", "--output", history, *where, *BUILD)
        print(f"backfill: {output.splitlines()[0]}, in {seconds:.0f} s")
    if options.only in (None, "track"):
        steps = json.loads(streamgauge("track", history, "--format=json", *where)[0])["steps"]
        seen = (f"{s['name']} at {number[s['commit']]}, ratio {s['ratio']:.3f}" for s in steps)
        print(f"track: {'; '.join(seen) or 'no step'}")
    if not correct:
        raise SystemExit("bisect did not find the planted commit")


if __name__ == "__main__":
    main()
