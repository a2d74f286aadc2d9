"""The colours and markers that identify devices in plots and pages."""

from collections.abc import Sequence

# The Okabe-Ito palette with a darker yellow. The markers also distinguish devices in greyscale.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#8a7d00")
MARKERS = "osD^vPX*"

_FIXED_INDICES = {"host": 0, "opencl": 1, "cuda": 2, "example": 3, "immediate": 4}


def assign(backends: Sequence[str]) -> list[int]:
    """Returns each device's palette index. A back end's first device always gets the same one."""
    fixed = {
        backends.index(name): index for name, index in _FIXED_INDICES.items() if name in backends
    }
    free = (index for index in range(len(COLOURS)) if index not in fixed.values())
    return [fixed[i] if i in fixed else next(free) for i in range(len(backends))]
