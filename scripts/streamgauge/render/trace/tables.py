"""The tables of `trace`."""

from collections.abc import Sequence
from dataclasses import replace

from streamgauge.analysis.trace.costs import Cost
from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.numbers import duration, quantity
from streamgauge.render.table import Cell, Column, Table
from streamgauge.render.trace import findings, sentences


def costs(profile: Profile, rows: Sequence[Cost], id: str) -> Table:
    titles = ("Calls", "Total", "Share", "Median", "Suite", "Calls per step", "Time per step")
    columns = [Column("Function"), *(Column(title, numeric=True) for title in titles)]
    cells = [_cost(cost, profile.clock_tick_ns) for cost in rows]
    return Table(columns, cells, id=id, stacked=True).without_empty_columns()


def narrow_costs(profile: Profile, rows: Sequence[Cost]) -> list[Table]:
    """Gives the suite's costs a table of their own, so that both tables fit in 80 columns."""
    measured = costs(profile, [cost for cost in rows if cost.suite_ns], "")
    shown = [
        i for i, c in enumerate(measured.columns) if c.title in ("Function", "Median", "Suite")
    ]
    suite = Table(
        [measured.columns[i] for i in shown], [[r[i] for i in shown] for r in measured.rows]
    )
    return [costs(profile, [replace(cost, suite_ns={}) for cost in rows], ""), suite]


def all_findings(profile: Profile) -> Table:
    rows = [
        [
            Cell(findings.name(each), detail=", ".join(each.functions)),
            Cell(findings.where(each)),
            Cell(f"{each.count:,}", each.count),
            _time(each.total_ns),
            _time(each.aftermath.idle_ns if each.aftermath else None),
            _time(each.aftermath.explained_ns if each.aftermath else None),
        ]
        for each in profile.findings
    ]
    titles = ("Calls", "Host time", "GPU idle afterwards", "Idle time explained")
    columns = [Column("Finding"), Column("Where", wide=True)]
    columns += [Column(title, numeric=True) for title in titles]
    table = Table(columns, rows, id="all-findings", filter="Filter findings", stacked=True)
    return table.without_empty_columns()


def _cost(cost: Cost, tick_ns: int) -> list[Cell]:
    median = duration(cost.median_ns)
    if cost.is_coarse:
        is_zero = cost.median_ns < tick_ns
        median = f"{'< ' if is_zero else '~'}{duration(max(cost.median_ns, tick_ns), trim=True)}"
    suite = sorted(cost.suite_ns.values())
    return [
        Cell(cost.name),
        Cell(f"{cost.count:,}", cost.count),
        _time(cost.total_ns, cost.is_coarse),
        Cell(sentences.share(cost.share), cost.share),
        Cell(median, cost.median_ns),
        Cell(
            " to ".join(dict.fromkeys(map(duration, suite))),
            min(suite, default=None),
            hint=", ".join(f"{name}: {duration(ns)}" for name, ns in cost.suite_ns.items()),
        ),
        Cell("" if cost.per_step is None else quantity(cost.per_step, ""), cost.per_step),
        _time(cost.per_step_ns, cost.is_coarse),
    ]


def _time(ns: float | None, is_coarse: bool = False) -> Cell:
    return Cell("" if ns is None else "~" * is_coarse + (duration(ns) if ns else "0"), ns)
