"""Plants a 3% step in 16 commits, and runs `backfill` and `track` while CPU hogs come and go."""

import argparse
import contextlib
import json
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from guilty_commit import BUILD, plant, streamgauge

COMMITS, PERCENT, CASE = 16, 3, "chain/slowed"
PHASE_SECONDS = 0.5, 3.0  # The range of the time for which the hogs stay on or off.
FINDINGS = ("steps", "provisional", "machine_steps", "drifts", "counters")


def hog(seed: int) -> None:
    """Hogs with the same seed switch on and off together. Each one ends with its parent."""
    rng, parent = random.Random(seed), os.getppid()
    while os.getppid() == parent:
        end = time.monotonic() + rng.uniform(*PHASE_SECONDS)
        while time.monotonic() < end:
            pass
        time.sleep(rng.uniform(*PHASE_SECONDS))


@contextlib.contextmanager
def hogs(count: int, seed: int) -> Iterator[None]:
    with contextlib.ExitStack() as running:
        for _ in range(count):
            process = multiprocessing.Process(target=hog, args=(seed,))
            process.start()
            running.callback(process.join)
            running.callback(process.kill)
        yield


def findings(tracked: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [finding for kind in FINDINGS for finding in tracked[kind]]


def is_exact(tracked: Mapping[str, Any], commit: str) -> bool:
    """Whether the only finding blames this commit, without naming any other as a candidate."""
    keys = ("name", "verdict", "commit", "earliest_commit", "latest_commit")
    named = [[finding[key] for key in keys] for finding in findings(tracked)]
    is_blamed = bool(tracked["steps"] or tracked["provisional"])
    return is_blamed and named == [[CASE, "slower", commit, commit, commit]]


def trial(folder: Path, seed: int, hog_count: int) -> tuple[bool, float]:
    """Returns whether `track` was exact, and the seconds that `backfill` took."""
    slowed = random.Random(seed).randrange(1, COMMITS)
    commits = plant(folder / "repo", [PERCENT * (n >= slowed) for n in range(COMMITS)])
    os.environ["STREAMGAUGE_CACHE"] = str(folder / "cache")
    where, history = ("--repo", folder / "repo"), folder / "history"
    backfill = ("backfill", "HEAD", *where, *BUILD, "--output")
    streamgauge(*backfill, folder / "unused", "--processes=1")  # This fills the build cache.
    with hogs(hog_count, seed):
        _, seconds = streamgauge(*backfill, history)
    tracked = json.loads(streamgauge("track", history, *where, "--margin=1", "--format=json")[0])
    exact = is_exact(tracked, commits[slowed])
    seen = "; ".join(
        f"{each['kind']} of {each['ratio']:.4f} in {each['name']} at "
        f"{commits.index(each['earliest_commit'])} to {commits.index(each['latest_commit'])}"
        for each in findings(tracked)
    )
    outcome = "exact" if exact else "wrong"
    print(f"planted at {slowed}: {outcome}, {seen or 'no finding'}, {seconds:.1f} s", flush=True)
    return exact, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--hogs", type=int, default=3, help="Number of busy processes.")
    parser.add_argument("--seed", type=int, default=0, help="The seed of the first trial.")
    options = parser.parse_args()
    trials = []
    for seed in range(options.seed, options.seed + options.trials):
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial(Path(folder), seed, options.hogs))
    exact, seconds = zip(*trials, strict=True)
    print("| CPU hogs | Named the commit and nothing else | Seconds: median (longest) |")
    print("|---|---|---|")
    times = f"{statistics.median(seconds):.1f} ({max(seconds):.1f})"
    print(f"| {options.hogs} | {sum(exact)} of {len(exact)} | {times} |")


if __name__ == "__main__":
    main()
