"""Computes the verdicts of a duel. Each pair of new processes is one sample."""

from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.common_shift import common_shift
from streamgauge.analysis.compare import changes, tails, work
from streamgauge.analysis.compare.comparison import Comparison, Side
from streamgauge.analysis.compare.verdicts import Criteria, judge
from streamgauge.analysis.metrics import DEFAULT, Selection
from streamgauge.analysis.statistics import intervals
from streamgauge.results.duel import ALPHA, Duel
from streamgauge.results.revisions import with_revisions

_TAIL_ALPHA = ALPHA / 10  # The probability that noise alone confirms a slow tail in any case.


def decide(
    duel: Duel, *, margin: float = 0.02, selection: Selection = DEFAULT, command: Sequence[str] = ()
) -> Comparison:
    """Splits ALPHA evenly over the rows. Holm's method gains little and gives no intervals.

    `command` holds the words of the command that ran the duel.
    """
    base, new = map(selection.apply, with_revisions([duel.base, duel.new]))
    rows, counters = judge(
        [base],
        [new],
        lambda m, count: intervals.paired(m.base[0], m.new[0], duel.pairs, ALPHA / count),
        Criteria(margin, selection, paired=True),
    )
    rows = tuple(
        tails.check_paired(r, base, new, duel.pairs, _TAIL_ALPHA / len(rows)) for r in rows
    )
    rows = tuple(work.check(row, [duel.base], [duel.new]) for row in rows)
    # Both sides ran under the same conditions, so the machine cannot explain a common shift.
    shift = common_shift({row.name: row.ratio for row in rows if row.ratio}, [], [], margin)
    return Comparison(
        Side(base.source, 1, duel.pairs, base.on_cpu),
        Side(new.source, 1, duel.pairs, new.on_cpu),
        duel.mode,
        margin,
        rows,
        counters,
        changes.differences([base], [new]),
        warnings=(*map(str, base.warnings + new.warnings), *selection.warnings([base, new])),
        seconds=duel.seconds,
        metric=selection.time,
        required_counters=selection.required_counters,
        common_shift=shift and replace(shift, evidence=(), machine_changed=False),
        duel_command=tuple(command),
    )
