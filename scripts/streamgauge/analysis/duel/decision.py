"""Computes the verdicts of a duel. Each pair of new processes is one sample."""

from collections.abc import Mapping

from streamgauge.analysis.compare import changes
from streamgauge.analysis.compare.comparison import Comparison, Side
from streamgauge.analysis.compare.verdicts import Criteria, judge
from streamgauge.analysis.statistics import intervals
from streamgauge.results.duel import ALPHA, Duel
from streamgauge.results.model import Better


def decide(
    duel: Duel, *, margin: float = 0.02, directions: Mapping[str, Better] | None = None
) -> Comparison:
    """Splits ALPHA evenly over the rows. Holm's method gains little and gives no intervals."""
    rows, counters = judge(
        [duel.base],
        [duel.new],
        lambda m, count: intervals.paired(m.base[0], m.new[0], duel.pairs, ALPHA / count),
        Criteria(margin, directions or {}, paired=True),
    )
    base, new = (Side(side.source, 1, duel.pairs, side.on_cpu) for side in (duel.base, duel.new))
    differences = changes.differences([duel.base], [duel.new])
    warnings = tuple(map(str, duel.base.warnings + duel.new.warnings))
    return Comparison(
        base, new, duel.mode, margin, rows, counters, differences, (), warnings, duel.seconds
    )
