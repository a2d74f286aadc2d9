"""Measures the verdicts of `track` on the newest commit of real histories.

FOLDER holds *.json.gz files. Each maps names to histories, in one of two forms:
[{"ns": {CASE: TIME}}] with one entry per commit, or {"values": [TIME], "labels": [INDEX]} with the
indexes of known steps.
"""

import argparse
import gzip
import json
import math
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from streamgauge.analysis.statistics.reduced import MetricKey, ReducedResult
from streamgauge.analysis.track.gate import decide
from streamgauge.analysis.track.tracking import Tracking, track
from streamgauge.git.ancestry import Ancestry
from streamgauge.results.context import Context
from streamgauge.results.folder import Folder

Commit = Mapping[str, float]

QUIET_COMMITS = 100
MAX_STRETCHES = 20  # From each history, so that the longest ones do not dominate.
LABELLED_COMMITS = 200  # Labelled series can be very long, so only their start is replayed.
FIRST_BUILD = 10  # The replay starts with this many earlier commits.
FOLLOWING = 5  # The number of later commits that show whether a change lasted.


def tracked(commits: Sequence[Commit]) -> Tracking:
    runs = [
        ReducedResult(
            f"{i}",
            Context({"commit": f"{i}"}),
            {},
            times={MetricKey(name, 1): ns for name, ns in commit.items()},
        )
        for i, commit in enumerate(commits)
    ]
    return track(Folder(runs), Ancestry("HEAD", {run.source: "" for run in runs}))


def quiet_stretches(commits: Sequence[Commit], labels: Sequence[int]) -> Iterator[list[float]]:
    """Yields stretches of one case without a label, whose halves have medians within 5%."""
    for name in dict.fromkeys(name for commit in commits for name in commit):
        times = [commit[name] for commit in commits if commit.get(name)]
        for start in range(0, len(times) - QUIET_COMMITS + 1, QUIET_COMMITS):
            stretch, half = times[start : start + QUIET_COMMITS], QUIET_COMMITS // 2
            ratio = statistics.median(stretch[half:]) / statistics.median(stretch[:half])
            labelled = any(start <= label < start + QUIET_COMMITS for label in labels)
            if not labelled and max(ratio, 1 / ratio) < 1.05:
                yield stretch


def plant(times: Sequence[float]) -> Counter[str]:
    """Slows the last commit of a stretch, and counts what the gate says."""

    def slowed(factor: float) -> Tracking:
        return tracked([{"case": ns} for ns in (*times[:-1], times[-1] * factor)])

    unchanged = slowed(1)
    detectable = unchanged.timelines[0].detectable
    assert detectable
    factors = {"doubled": 2, "detectable": 1 + detectable, "half of it": 1 + detectable / 2}
    verdicts = {name: decide(slowed(factor)).outcome for name, factor in factors.items()}
    verdicts["unchanged"] = decide(unchanged).outcome
    return Counter(["stretches", *(f"{name}: {verdict}" for name, verdict in verdicts.items())])


def lasted(tracking: Tracking, later: Sequence[Commit]) -> bool:
    """Whether the next commits keep at least half of any slowdown that the gate reported."""
    for timeline in tracking.judged("slower"):
        change, name = timeline.changes[-1], timeline.key.name
        times = [commit[name] for commit in later if commit.get(name)][:FOLLOWING]
        if times and statistics.median(times) > change.before * math.sqrt(change.ratio):
            return True
    return False


def replay(commits: Sequence[Commit]) -> Counter[str]:
    """Runs the gate after each commit, with all of its cases."""
    counts: Counter[str] = Counter()
    for end in range(FIRST_BUILD + 1, len(commits) - FOLLOWING + 1):
        tracking = tracked(commits[:end])
        verdict = decide(tracking)
        counts.update(["builds", f"build: {verdict.outcome}"])
        if verdict.failures() and not lasted(tracking, commits[end:]):
            counts["build: failed for a change that did not last"] += 1
    return counts


def measure(histories: Mapping[str, Any]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for history in histories.values():
        if isinstance(history, dict):
            commits, labels = [{"case": ns} for ns in history["values"]], history["labels"]
            counts += replay(commits[:LABELLED_COMMITS])
        else:
            commits, labels = [commit["ns"] for commit in history], []
            counts += replay(commits)
        for stretch in islice(quiet_stretches(commits, labels), MAX_STRETCHES):
            counts += plant(stretch)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    columns = {
        path.name: measure(json.loads(gzip.decompress(path.read_bytes())))
        for path in sorted(options.folder.glob("*.json.gz"))
    }
    if not columns:
        parser.error(f"{options.folder} contains no *.json.gz file")
    columns["All"] = sum(columns.values(), Counter())
    print(f"| Count | {' | '.join(columns)} |\n{'|---' * (1 + len(columns))}|")
    for title in sorted(columns["All"]):
        print(f"| {title} | {' | '.join(str(counts[title]) for counts in columns.values())} |")


if __name__ == "__main__":
    main()
