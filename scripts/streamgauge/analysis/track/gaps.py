"""Finds missing or damaged data for the commit under judgement."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

from streamgauge.analysis.track.history import Point, Series
from streamgauge.git.ancestry import Ancestry
from streamgauge.results.folder import SkippedFile

_HASH = re.compile(r"(?<![0-9a-z])[0-9a-f]{7,64}(?![0-9a-z])")
# A checkout writes its files in any order, so only a large difference shows which one is older.
_CLEARLY_OLDER_SECONDS = 3600


def unmeasured_tip(ancestry: Ancestry, newest: Point) -> Iterator[str]:
    if behind := len(ancestry.subjects) - 1 - newest.position:
        tip = ancestry.tip
        yield f"{tip} has no result; the newest measured commit is {tip}~{behind}"


def incomplete_runs(series: Series) -> Iterator[str]:
    """Describes the last point of the series if none of its runs finished with a measurement."""
    point = series.points[-1]
    source = point.runs[0].source
    only_rules = any(run.checks for run in point.runs) and not any(p.times for p in series.points)
    if all(run.context.incomplete for run in point.runs):
        yield f"{source} is incomplete: {point.runs[0].context.incomplete}"
    elif not (any(point.times.values()) or only_rules or any(run.counts for run in point.runs)):
        yield f"{source} has no valid measurement"


def skipped_files(
    skipped: Sequence[SkippedFile],
    written: Mapping[str, float],
    series: Sequence[Series],
    ancestry: Ancestry | None,
) -> Iterator[str]:
    """Describes each skipped file that holds, or may hold, a result of the newest commit.

    `written` has the modification time of each file.
    """
    if not skipped:
        return
    points = sorted((p for each in series for p in each.points), key=lambda p: p.position)
    commits = list(ancestry.subjects) if ancestry else [point.commit or "" for point in points]
    for file in skipped:
        names = [file.context.commit] if file.context.commit else _HASH.findall(file.path)
        known = {commit for commit in commits for name in names if _is_same_commit(commit, name)}
        if commits[-1] in known:
            yield f"{file.path} belongs to the newest commit and cannot be used"
        elif not known and not ancestry and not _is_older(file, written, points):
            yield f"{file.path} cannot be used and may belong to the newest commit"


def _is_same_commit(commit: str, name: str) -> bool:
    short, full = sorted((commit, name), key=len)
    return short == full or (bool(_HASH.fullmatch(short)) and full.startswith(short))


def _is_older(file: SkippedFile, written: Mapping[str, float], points: Sequence[Point]) -> bool:
    """Decides by the file's own date, by its name, or by the time when it was written."""
    newest = [point for point in points if point.position == points[-1].position]
    runs = [run for point in newest for run in point.runs]
    date = file.context.commit_date or file.context.date
    dates = list(filter(None, (run.context.commit_date or run.context.date for run in runs)))
    if date and dates:
        return date < min(dates)

    # Names tell the order only if they differ in numbers alone, and those follow the history.
    paths = [*(point.runs[0].source for point in points), file.path]
    *numbers, own = ([*map(int, re.findall(r"\d+", path))] for path in paths)
    if len({re.sub(r"\d+", "0", path) for path in paths}) == 1 and numbers == sorted(numbers):
        return own < numbers[-len(newest)]
    first = min(written.get(run.source, -math.inf) for run in runs)
    return written.get(file.path, math.inf) < first - _CLEARLY_OLDER_SECONDS
