"""Lays out a timeline as SVG. Matplotlib would need a minute to draw 300 timelines."""

import math
from dataclasses import dataclass
from functools import cache

from streamgauge.analysis.track.history import Point
from streamgauge.analysis.track.tracking import Timeline
from streamgauge.render import numbers

WIDTH, HEIGHT = 480, 170
LEFT, RIGHT, TOP, BOTTOM = 62, 472, 8, 148

_MIN_SPAN = 1.2  # The y axis covers at least this ratio, so that small noise looks small.


@dataclass(frozen=True, slots=True)
class Frame:
    """Maps commits to x and values to y. `low` and `high` are the logarithms of the y limits."""

    timeline: Timeline
    low: float
    high: float

    def x(self, point: Point) -> float:
        first, last = (self.timeline.series.points[i].position for i in (0, -1))
        fraction = (point.position - first) / (last - first) if last > first else 0.5
        return round(LEFT + 6 + fraction * (RIGHT - LEFT - 12), 1)

    def y(self, ns: float) -> float:
        fraction = (math.log(_clamped(ns)) - self.low) / (self.high - self.low)
        return round(BOTTOM - fraction * (BOTTOM - TOP), 1)

    def dots(self, *, dirty: bool) -> str:
        """Returns a path of zero-length lines. Their round caps make them dots."""
        key, points = self.timeline.key, self.timeline.points
        return "".join(f"M{self.x(p)} {self.y(p.times[key])}h0" for p in points if p.dirty == dirty)

    @property
    def readings(self) -> str:
        """The value at each point of the series. The page shows the one under the pointer."""
        times = (point.times.get(self.timeline.key) for point in self.timeline.series.points)
        return "|".join(_reading(f"{ns:.3g}", self.timeline.key.unit) if ns else "" for ns in times)

    @property
    def ticks(self) -> list[float]:
        """Up to five round values for the y axis."""
        low, high = math.exp(self.low), math.exp(self.high)
        if high > 8 * low:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            factors = (1, 2, 5) if high < 40 * low else (1,)
            ticks = [t for p in powers for f in factors if low <= (t := f * 10.0**p) <= high]
            return ticks[:: math.ceil(len(ticks) / 5)]
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * f for f in (1, 2, 5, 10) if (high - low) / (unit * f) <= 5)
        return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def frame(timeline: Timeline) -> Frame:
    times = [point.times[timeline.key] for point in timeline.points]
    low, high = (math.log(_clamped(end(times))) for end in (min, max))
    half = 0.55 * max(high - low, math.log(_MIN_SPAN))
    return Frame(timeline, (low + high) / 2 - half, (low + high) / 2 + half)


@cache
def _reading(rounded: str, unit: str) -> str:
    return numbers.quantity(float(rounded), unit)


def _clamped(ns: float) -> float:
    return min(max(ns, 1e-6), 1e18)
