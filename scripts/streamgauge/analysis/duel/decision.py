"""Computes the verdicts of a duel. Each pair of new processes is one sample."""

from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.common_shift import common_shift
from streamgauge.analysis.compare import changes, tails, work
from streamgauge.analysis.compare.comparison import Comparison, Row, Side
from streamgauge.analysis.compare.verdicts import Criteria, Metric, judge
from streamgauge.analysis.duel import forecast
from streamgauge.analysis.metrics import DEFAULT, Selection, is_independent
from streamgauge.analysis.statistics import intervals
from streamgauge.results.duel import ALPHA, Duel
from streamgauge.results.model import Result
from streamgauge.results.revisions import with_revisions

_TAIL_ALPHA = ALPHA / 10  # The probability that noise alone confirms a slow tail in any case.
_PAIRS_FOR_TAILS = 64  # With fewer pairs, a few slow samples may be the start of a slow tail.


def decide(
    duel: Duel, *, margin: float = 0.02, selection: Selection = DEFAULT, command: Sequence[str] = ()
) -> Comparison:
    """Splits ALPHA evenly over the rows. Holm's method gains little and gives no intervals.

    `command` holds the words of the command that ran the duel.
    """
    base, new = map(selection.apply, with_revisions([duel.base, duel.new]))
    rows, counters = _judge(duel, base, new, margin, selection)
    rows = tuple(_with_skip(work.check(row, [duel.base], [duel.new]), duel) for row in rows)
    # Both sides ran under the same conditions, so the machine cannot explain a common shift.
    shift = common_shift({row.name: row.ratio for row in rows if row.ratio}, [], [], margin)
    comparison = Comparison(
        Side(base.source, 1, duel.pairs, base.on_cpu, (base,)),
        Side(new.source, 1, duel.pairs, new.on_cpu, (new,)),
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
    judged = (row.counter for row in rows + counters if row.compared)
    count = sum(not counter or is_independent(counter) for counter in judged)
    return forecast.with_budgets(comparison, duel, ALPHA / count) if count else comparison


def judge_case(duel: Duel, comparisons: int, margin: float, selection: Selection) -> Comparison:
    """Judges a running duel of one case, when `comparisons` rows share ALPHA.

    The verdicts are those of `decide`, except that a possible slow tail leaves the case undecided.
    """
    base, new = map(selection.apply, (duel.base, duel.new))
    # A counter that was selected may belong to another case.
    rows, counters = _judge(duel, base, new, margin, DEFAULT, comparisons)
    if duel.pairs < _PAIRS_FOR_TAILS:
        rows = tuple(tails.check_early(row, base, new) for row in rows)
    side = Side("", 1, duel.pairs, base.on_cpu)
    return Comparison(
        side, side, duel.mode, margin, rows, counters, required_counters=selection.required_counters
    )


def _with_skip(row: Row, duel: Duel) -> Row:
    if row.verdict != "inconclusive":
        return row
    skip = duel.new.cases[row.name].skip or duel.base.cases[row.name].skip
    return replace(row, detail=row.detail or f"ended by a skip: {skip}") if skip else row


def _judge(
    duel: Duel, base: Result, new: Result, margin: float, selection: Selection, comparisons: int = 0
) -> tuple[tuple[Row, ...], tuple[Row, ...]]:
    def estimate(metric: Metric, count: int) -> intervals.Estimate:
        pairs, alpha = duel.effort(metric.name).pairs, ALPHA / (comparisons or count)
        return intervals.paired(
            metric.base[0], metric.new[0], pairs, alpha, sequential=duel.sequential
        )

    rows, counters = (
        tuple(replace(r, pairs=duel.effort(r.name).pairs) if r.compared else r for r in judged)
        for judged in judge([base], [new], estimate, Criteria(margin, selection, paired=True))
    )
    alpha = _TAIL_ALPHA / (comparisons or len(rows) or 1)
    return tuple(tails.check_paired(r, base, new, alpha, duel.sequential) for r in rows), counters
