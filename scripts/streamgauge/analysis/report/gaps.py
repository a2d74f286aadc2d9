"""Describes how far apart two measurements are, and whether their samples confirm the gap."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.analysis.statistics.summary import Summary

MARGIN = 0.05  # Medians that are closer than this count as similar.
_FEW = 2  # One or two samples do not give a meaningful range.


@dataclass(frozen=True, slots=True)
class Gap:
    """Two measurements, in the order of their medians."""

    lower: Summary
    higher: Summary

    @classmethod
    def between(cls, a: Summary, b: Summary) -> "Gap":
        return cls(a, b) if a.median <= b.median else cls(b, a)

    @property
    def ratio(self) -> float:
        """The ratio of the medians. It is infinite if they differ and the lower is not positive."""
        return 1 if self.lower.median == self.higher.median else self.higher.over(self.lower)

    @property
    def is_small(self) -> bool:
        return self.ratio < 1 + MARGIN

    @property
    def is_confirmed(self) -> bool:
        return self.lower.against(self.higher) == "less"

    @property
    def is_noisy(self) -> bool:
        """Whether the ranges overlap. Otherwise, only a lack of samples leaves a gap in doubt."""
        has_ranges = min(self.lower.count, self.higher.count) > _FEW
        return has_ranges and self.lower.high >= self.higher.low


@dataclass(frozen=True, slots=True)
class DeviceGap:
    """The devices with the lowest and the highest value of one case, given by their indices."""

    case: str
    lowest: int
    highest: int
    gap: Gap


def device_gaps(devices: Sequence[Mapping[str, Summary]], names: Iterable[str]) -> list[DeviceGap]:
    """Returns the gap of each case that several devices measured, from the widest down."""
    gaps = []
    for name in names:
        found = sorted(
            (values[name].median, i) for i, values in enumerate(devices) if name in values
        )
        if len(found) > 1:
            low, high = found[0][1], found[-1][1]
            gaps.append(DeviceGap(name, low, high, Gap(devices[low][name], devices[high][name])))
    return sorted(gaps, key=lambda each: -each.gap.ratio)
