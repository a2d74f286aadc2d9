"""Where a timeline's marks go in its SVG. Matplotlib would take a minute over 300 of them."""

import math
from dataclasses import dataclass
from functools import cache

from streamgauge.analysis.track.history import Point
from streamgauge.analysis.track.tracking import Timeline
from streamgauge.render import numbers

WIDTH, HEIGHT = 480, 170
LEFT, RIGHT, TOP, BOTTOM = 62, 472, 8, 148

_LEAST_SPAN = 1.2  # so that quiet noise looks quiet


@dataclass(frozen=True, slots=True)
class Frame:
    """Commits along x; times along a logarithmic y, where equal ratios are equally tall."""

    timeline: Timeline
    low: float
    high: float

    def x(self, point: Point) -> float:
        first, last = (self.timeline.series.points[i].position for i in (0, -1))
        share = (point.position - first) / (last - first) if last > first else 0.5
        return round(LEFT + 6 + share * (RIGHT - LEFT - 12), 1)

    def y(self, ns: float) -> float:
        share = (math.log(_drawable(ns)) - self.low) / (self.high - self.low)
        return round(BOTTOM - share * (BOTTOM - TOP), 1)

    def dots(self, *, dirty: bool) -> str:
        """A path of strokes without length, which round ends turn into dots."""
        key, points = self.timeline.key, self.timeline.points
        return "".join(f"M{self.x(p)} {self.y(p.times[key])}h0" for p in points if p.dirty == dirty)

    @property
    def readings(self) -> str:
        """The time at each point of the series, for the pointer to show."""
        times = (point.times.get(self.timeline.key) for point in self.timeline.series.points)
        return "|".join(_reading(f"{ns:.3g}", self.timeline.key.unit) if ns else "" for ns in times)

    @property
    def ticks(self) -> list[float]:
        """Up to five round times."""
        low, high = math.exp(self.low), math.exp(self.high)
        if high > 8 * low:
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            factors = (1, 2, 5) if high < 40 * low else (1,)
            ticks = [t for p in powers for f in factors if low <= (t := f * 10.0**p) <= high]
            return ticks[:: math.ceil(len(ticks) / 5)]
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        pitch = next(unit * f for f in (1, 2, 5, 10) if (high - low) / (unit * f) <= 5)
        return [pitch * n for n in range(math.ceil(low / pitch), math.floor(high / pitch) + 1)]


def frame(timeline: Timeline) -> Frame:
    times = [point.times[timeline.key] for point in timeline.points]
    low, high = (math.log(_drawable(end(times))) for end in (min, max))
    half = 0.55 * max(high - low, math.log(_LEAST_SPAN))
    return Frame(timeline, (low + high) / 2 - half, (low + high) / 2 + half)


@cache
def _reading(rounded: str, unit: str) -> str:
    return numbers.quantity(float(rounded), unit)


def _drawable(ns: float) -> float:
    return min(max(ns, 1e-6), 1e18)
