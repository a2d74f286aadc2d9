"""Finds a step among the first commits of a paired history, which are too few to form a level.

In an unpaired history, so few points may be a spike of the machine. Pairing excludes that cause.
"""

import math
from collections.abc import Sequence

from streamgauge.analysis.statistics.intervals import Values
from streamgauge.analysis.statistics.reduced import MetricKey
from streamgauge.analysis.statistics.steps import MIN_LEVEL_POINTS, Edge
from streamgauge.analysis.track import newest
from streamgauge.analysis.track.history import Point


def first_step(
    points: Sequence[Point], key: MetricKey, logs: Values, margin: float, alpha: float
) -> list[Edge]:
    """`logs` are the values of the first level. They are judged backward, like newest points."""
    if len(logs) < 2 * MIN_LEVEL_POINTS or not all(
        point.is_paired_with(points[0], key) and any(run.context.window for run in point.runs)
        for point in points[:MIN_LEVEL_POINTS]
    ):
        return []
    departures = newest.judge(logs[::-1], [0, len(logs)], logs[:1], margin, alpha).departures
    if len(departures) != 1 or (at := len(logs) - departures[0].at) >= MIN_LEVEL_POINTS:
        return []
    later, shift = departures[0].before, departures[0].shift
    return [Edge(at, at, at, later + shift, -shift, math.inf)]
