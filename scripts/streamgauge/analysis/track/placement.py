"""Finds the commit or the date of a result whose file records neither, as NVBench's does."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import PurePath

from streamgauge.analysis.statistics.reduced import ReducedResult
from streamgauge.errors import StreamgaugeError
from streamgauge.git.ancestry import Ancestry
from streamgauge.results import nvbench
from streamgauge.results.context import Context
from streamgauge.results.folder import Folder

_DIGITS = 7  # Git's shortest default abbreviation.
_HASH = re.compile(rf"(?<![0-9a-z])[0-9a-f]{{{_DIGITS},64}}(?![0-9a-z])")
# The time must end its word, so that the start of a hash is not mistaken for one.
_TIME = r"[T_ -]([01]\d|2[0-3])[:-]?([0-5]\d)(?:[:-]?([0-5]\d))?(?![0-9a-z])"
_DATE = re.compile(rf"(?<!\d)(\d{{4}}-\d\d-\d\d)(?:{_TIME})?(?!\d)")
# A run takes longer than this, so files that were written in quicker succession are copies.
_MIN_SECONDS_APART = 1
_ADVICE = "name each file after its commit, and pass --repo"


def place(folder: Folder[ReducedResult], ancestry: Ancestry | None) -> Folder[ReducedResult]:
    """Adds what the paths and the modification times show to the contexts of NVBench's results."""
    runs = [run for run in folder.results if run.context.measured_with == nvbench.TOOL]
    warnings = list(folder.warnings)
    if ancestry:
        paths = [run.source for run in runs if not run.context.commit]
        found = _commits(paths, ancestry)
        lack = f"NVBench records no commit, and no path names one in the history of {ancestry.tip}"
    else:
        paths = [run.source for run in runs if not (run.context.date or run.context.commit_date)]
        found, lack = _dates_in_paths(paths), "NVBench records no date"
        dates = Counter(found[path]["date"] for path in set(paths) & found.keys())
        if tied := [date for date, count in dates.items() if count > 1]:
            warnings.append(
                f"several files are named for {min(tied)}, so their order is unknown; {_ADVICE}"
            )
        if not found and (found := _modification_dates(paths, folder.written)):
            warnings.append(f"{lack}, so its files are in the order of modification; {_ADVICE}")
    if len(paths) == len(folder.results) > 0 and not found:
        raise StreamgaugeError(f"nothing to track: {lack}; {_ADVICE}")
    results = [
        replace(run, context=Context({**run.context, **found[run.source]}))
        if run.source in found
        else run
        for run in folder.results
    ]
    return replace(folder, results=results, warnings=warnings)


def _commits(paths: Sequence[str], ancestry: Ancestry) -> dict[str, dict[str, str]]:
    """A word in a path counts only if it abbreviates exactly one commit. The last one applies."""
    by_prefix: dict[str, list[str]] = {}
    for commit in ancestry.subjects if paths else ():
        by_prefix.setdefault(commit[:_DIGITS], []).append(commit)
    found = {}
    for path in paths:
        for word in _HASH.findall(path):
            matches = [each for each in by_prefix.get(word[:_DIGITS], []) if each.startswith(word)]
            if len(matches) == 1:
                found[path] = {"commit": matches[0]}
    return found


def _dates_in_paths(paths: Sequence[str]) -> dict[str, dict[str, str]]:
    """The folder that all files share is ignored, because a date in it tells none of them apart."""
    shared = os.path.commonpath([PurePath(path).parent for path in paths]) if paths else ""
    return {
        path: {"date": f"{day}T{hour or '00'}:{minute or '00'}:{second or '00'}"}
        for path in paths
        for day, hour, minute, second in _DATE.findall(path.removeprefix(shared))
    }


def _modification_dates(
    paths: Sequence[str], written: Mapping[str, float]
) -> dict[str, dict[str, str]]:
    times = {path: written[path] for path in paths if path in written}
    if any(later - first < _MIN_SECONDS_APART for first, later in pairwise(sorted(times.values()))):
        return {}
    return {
        path: {"date": datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="seconds")}
        for path, time in times.items()
    }
