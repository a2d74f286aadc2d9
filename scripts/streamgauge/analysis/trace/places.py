"""Names the operator or range from which a call was made."""

import re
from collections.abc import Iterator, Sequence

from streamgauge.analysis.trace.steps import Steps
from streamgauge.traces.model import Intervals, Trace

_MAX_OPERATORS = 3


def places(trace: Trace, steps: Steps, calls: Intervals) -> Iterator[str]:
    """Yields the place of each call, or "" if it has none, in one pass over calls and ranges."""
    ranges = iter(trace.ranges)
    upcoming = next(ranges, None)
    around: list[tuple[tuple[int, int], int]] = []  # The (lane, end) and the name of open ranges.
    labels: dict[tuple[int, ...], str] = {}
    for start, end, lane, _ in calls:
        while upcoming and (upcoming[2], upcoming[0]) <= (lane, start):
            if (reach := (upcoming[2], upcoming[1])) >= (lane, start):
                around.append((reach, upcoming[3]))
            upcoming = next(ranges, None)
        around = [each for each in around if each[0] >= (lane, start)]
        chain = tuple(name for reach, name in around if reach >= (lane, end))
        if chain not in labels:
            labels[chain] = _label(trace, steps, chain)
        yield labels[chain]


def _label(trace: Trace, steps: Steps, chain: Sequence[int]) -> str:
    """Returns the innermost range that is not an ATen operator, and the operators inside it."""
    names = [trace.range_names[name] for name in chain if name not in steps.marks]
    if chain and not names:  # The same place in every step is one place.
        return re.sub(r"\d+", "N", trace.range_names[chain[-1]])
    own = max((i for i, name in enumerate(names) if not name.startswith("aten::")), default=-1)
    operators = list(dict.fromkeys(names[own + 1 :]))
    if len(operators) > _MAX_OPERATORS:
        operators = [operators[0], "…", operators[-1]]
    return " > ".join([*names[max(own, 0) : own + 1], *operators])
