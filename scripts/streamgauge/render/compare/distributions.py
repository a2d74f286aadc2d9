"""Lays out the samples of both sides on one axis. Positions are percentages of its width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.render.numbers import round_step

MAX_DOTS = 100

_LOG_FROM = 8  # An axis that spans this ratio has a log scale.
_MAX_TICKS = 5
_INSET = 6  # The room at each end, which a tick's label may need.


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float

    @classmethod
    def covering(cls, sides: Sequence[Sequence[float]]) -> "Axis":
        """Each side is sorted. A few extreme samples are left outside, to keep the rest legible."""
        low = min(each[len(each) // 20] for each in sides)
        high = max(each[-1 - len(each) // 20] for each in sides)
        reach = high - low
        low = max(min(each[0] for each in sides), low - reach, low / 2 if low > 0 else -math.inf)
        high = min(max(each[-1] for each in sides), high + reach)
        padding = 0.01 * abs(high) or 1 if high - low <= 0.02 * abs(high) else 0
        return cls(low - padding, high + padding)

    @property
    def is_log(self) -> bool:
        return 0 < _LOG_FROM * self.low <= self.high

    def position(self, value: float) -> float:
        """A value outside the axis is placed at its end."""
        scale = math.log if self.is_log else float
        value = min(max(value, self.low), self.high)
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(_INSET + (100 - 2 * _INSET) * share, 1)

    def outside(self, samples: Sequence[float]) -> int:
        return sum(not self.low <= sample <= self.high for sample in samples)

    @property
    def ticks(self) -> list[float]:
        """Round values, such as 1, 3 and 10, or 120, 140 and 160."""
        if self.is_log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
            ticks = [f * 10.0**p for p in powers for f in ((1, 3) if len(powers) < 4 else (1,))]
        else:
            least = (self.high - self.low) / _MAX_TICKS
            # A label has three digits, so a smaller step would repeat one.
            least = max(least, 10.0 ** (math.floor(math.log10(abs(self.high) or 1)) - 2), 1e-300)
            step = round_step(least)
            ticks = [step * (math.ceil(self.low / step) + i) for i in range(_MAX_TICKS + 1)]
        inside = [tick for tick in ticks if self.low <= tick <= self.high]
        return inside[:: math.ceil(len(inside) / _MAX_TICKS) or 1]

    def dots(self, samples: Sequence[float]) -> str:
        """Returns an SVG path, 100 wide and 10 high. Many samples are shown by their quantiles."""
        shown = min(len(samples), MAX_DOTS)
        picked = (samples[i * (len(samples) - 1) // max(shown - 1, 1)] for i in range(shown))
        # The heights only keep neighbouring dots apart.
        return "".join(
            f"M{self.position(x):g} {2 + (3 + 3 * i) % 7}h0" for i, x in enumerate(picked)
        )
