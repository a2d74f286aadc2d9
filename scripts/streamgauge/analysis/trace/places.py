"""Names the operator or range from which a call was made."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis.trace.steps import PROFILER_STEP
from streamgauge.traces.model import Intervals, Trace

OUTSIDE = "no operator or range"

_MAX_OPERATORS = 3


def places(trace: Trace, calls: Intervals) -> Iterator[str]:
    """Yields the place of each call, in one pass over the calls and the ranges."""
    is_step = [bool(PROFILER_STEP.fullmatch(name)) for name in trace.range_names]
    ranges = (each for each in trace.ranges if not is_step[each[3]])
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
            labels[chain] = _label([trace.range_names[name] for name in chain])
        yield labels[chain]


def _label(names: Sequence[str]) -> str:
    """Returns the innermost range that is not an ATen operator, and the operators inside it."""
    own = max((i for i, name in enumerate(names) if not name.startswith("aten::")), default=-1)
    operators = list(dict.fromkeys(names[own + 1 :]))
    if len(operators) > _MAX_OPERATORS:
        operators = [operators[0], "…", operators[-1]]
    return " > ".join([*names[max(own, 0) : own + 1], *operators]) or OUTSIDE
