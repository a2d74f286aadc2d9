"""The colours and markers of devices, for figures and pages alike."""

from collections.abc import Sequence

# Okabe and Ito's colours, with a darker yellow. The marker tells devices apart in grey, too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8a7d00")
MARKERS = "osD^vPX*"

_HOMES = {"host": 0, "opencl": 1, "cuda": 2, "example": 3, "immediate": 4}


def assign(backends: Sequence[str]) -> list[int]:
    """A place in the palette for each device. A back end's first one has the same in any report."""
    homes = {backends.index(name): place for name, place in _HOMES.items() if name in backends}
    free = (place for place in range(len(COLOURS)) if place not in homes.values())
    return [homes[i] if i in homes else next(free) for i in range(len(backends))]
