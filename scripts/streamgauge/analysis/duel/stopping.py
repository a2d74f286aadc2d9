"""Decides whether a running duel needs more pairs of a case."""

import math
from typing import Literal

from streamgauge.analysis.compare.comparison import Comparison, Row

# A "suspect" case is undecided, and its ratio so far is worse than the margin.
State = Literal["decided", "suspect", "undecided"]

# A counter that no conclusion depends on, such as a maximum, may be too noisy ever to be decided.
_MAX_PAIRS_FOR_OPTIONAL_COUNTERS = 64


def state(case: Comparison) -> State:
    """Takes the comparison of a single case.

    A row is decided once its interval excludes the margin. A verdict of "slower" can come earlier,
    but stopping there would report many changes that are smaller than the margin.
    """
    required = case.required_rows
    open_rows = [row for row in case.rows + case.counters if not _is_final(row, case.margin)]
    suspects = [row for row in open_rows if _slowdown(row) > math.log1p(case.margin)]
    if any(row in required for row in open_rows):
        return "suspect" if any(row in required for row in suspects) else "undecided"
    if suspects and case.base.processes < _MAX_PAIRS_FOR_OPTIONAL_COUNTERS:
        return "undecided"
    return "decided"


def _is_final(row: Row, margin: float) -> bool:
    if row.verdict in ("slower", "faster") and row.low and row.high and row.reason != "slow tail":
        return row.low > 1 + margin or row.high < 1 / (1 + margin)
    return row.verdict != "inconclusive"


def _slowdown(row: Row) -> float:
    shift = math.log(row.ratio or 1)
    return -shift if row.counter and row.counter.better == "higher" else shift
