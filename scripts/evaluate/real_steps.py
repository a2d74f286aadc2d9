"""Scores the steps that `track` and its rivals find in labelled real series.

Each *.json.gz file in the folder is one data set: {name: {"values": [...], "labels": [...]}}.
A label is the index of the first point at a new level. Files without labels are skipped.
"""

import argparse
import gzip
import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median

from track_rates import RIVALS_HELP, detect

TOLERANCE = 5  # How many points a reported step may be from its label.
MARGIN = 0.05  # A label must be found if the medians on its two sides differ by more than this.
SIDE_POINTS = 30  # The most points on each side of a label that those medians use.
QUIET_POINTS = 100


@dataclass(frozen=True, slots=True)
class Labelled:
    values: list[float]
    labels: list[int]

    @property
    def bounds(self) -> list[int]:
        count = len(self.values)
        return [0, *sorted({at for at in self.labels if 0 < at < count}), count]

    def required(self) -> Iterator[int]:
        """Yields the labels at which the level changes by more than the margin."""
        for (start, at), (_, end) in pairwise(pairwise(self.bounds)):
            before = median(self.values[max(start, at - SIDE_POINTS) : at])
            after = median(self.values[at : min(end, at + SIDE_POINTS)])
            if max(before / after, after / before) > 1 + MARGIN:
                yield at

    def quiet_stretches(self) -> Iterator[list[float]]:
        """Yields stretches that do not overlap and have no label in or near them."""
        for start, end in pairwise(self.bounds):
            for at in range(start + TOLERANCE, end - TOLERANCE - QUIET_POINTS + 1, QUIET_POINTS):
                yield self.values[at : at + QUIET_POINTS]


def score(series: Sequence[Labelled], found: Sequence[list[int]]) -> tuple[float, float, float]:
    """Returns F1, precision and recall.

    Reports and required labels are matched one to one, the closest first. A report near a label
    that is not required counts neither way.
    """
    hits = false = misses = 0
    for each, reported in zip(series, found, strict=True):
        missed, unmatched = set(each.required()), set(reported)
        optional = set(each.labels) - missed
        for distance, label, at in sorted((abs(a - b), a, b) for a in missed for b in unmatched):
            if distance <= TOLERANCE and label in missed and at in unmatched:
                missed.remove(label)
                unmatched.remove(at)
                hits += 1
        misses += len(missed)
        false += sum(all(abs(label - at) > TOLERANCE for label in optional) for at in unmatched)
    f1 = 2 * hits / max(2 * hits + false + misses, 1)
    return f1, hits / max(hits + false, 1), hits / max(hits + misses, 1)


def read(path: Path) -> list[Labelled]:
    """Returns the labelled series in the order of the hashes of their names."""
    content = json.loads(gzip.decompress(path.read_bytes()))
    names = sorted(content, key=lambda name: hashlib.sha256(name.encode()).digest())
    entries = (content[name] for name in names)
    return [Labelled(entry["values"], entry["labels"]) for entry in entries if "labels" in entry]


def rows(series: list[Labelled], rivals: str | None) -> Iterator[str]:
    """Yields a row for each method and part. Only the first half may be used for tuning."""
    quiet = [(i, values) for i, each in enumerate(series) for values in each.quiet_stretches()]
    inputs = [each.values for each in series] + [values for _, values in quiet]
    middle = (len(series) + 1) // 2
    parts = {"all": slice(None), "development": slice(middle), "held out": slice(middle, None)}
    for method, found in detect(inputs, rivals).items():
        whole, in_quiet = found[: len(series)], found[len(series) :]
        for title, part in parts.items():
            members = range(len(series))[part]
            flagged = [bool(at) for (i, _), at in zip(quiet, in_quiet, strict=True) if i in members]
            labels = sum(len(list(each.required())) for each in series[part])
            scores = " | ".join(f"{value:.3f}" for value in score(series[part], whole[part]))
            yield f"{method} | {title} | {labels} | {scores} | {sum(flagged)} of {len(flagged)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="The folder of data sets.")
    parser.add_argument("--rivals", metavar="PYTHON", help=RIVALS_HELP)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.json.gz"))
    data = {path.name.removesuffix(".json.gz"): series for path in paths if (series := read(path))}
    if not data:
        sys.exit(f"{options.folder} contains no *.json.gz file with labelled series")
    print("| Data | Method | Series | Labels | F1 | Precision | Recall | Quiet stretches flagged |")
    print("|---" * 8 + "|")
    for name, series in data.items():
        for row in rows(series, options.rivals):
            print(f"| {name} | {row} |", flush=True)


if __name__ == "__main__":
    main()
