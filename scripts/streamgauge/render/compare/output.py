"""Builds the document for a comparison."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.conclusion import Conclusion, Outcome
from streamgauge.analysis.compare.groups import Group, direction, groups
from streamgauge.render import counts
from streamgauge.render.compare import (
    details,
    findings,
    listings,
    records,
    sentences,
    setups,
    tables,
)
from streamgauge.render.document import Block, Document, Paragraph, Plot, Section, View
from streamgauge.render.table import Span, Tone

_TONES: dict[Outcome, Tone] = {"regression": "bad", "no regression": "good", "cannot tell": "warn"}
_MAX_NAMED_ROWS = 40  # A plot with more rows has no room for their names.
_ROWS_ON_SCREEN = 30  # With more, the terminal ends with a summary of the changes.
_DIFFERENCES = "Other differences between the setups"
_RULES = "Rules whose outcome changed"


def build(comparison: Comparison, conclusion: Conclusion) -> Document:
    changed = groups(comparison)
    return Document(
        headline=findings.headline(comparison, changed),
        tone=_TONES[conclusion.outcome],
        sources=setups.sources(comparison),
        notes=list(_notes(comparison, conclusion)),
        warnings=comparison.warnings,
        sections=[
            *_terminal(comparison, changed),
            counts.section(comparison.counts),
            *_report(comparison, changed),
        ],
        records=records.csv_records(comparison),
        data=records.json_data(comparison, conclusion),
    )


def _notes(comparison: Comparison, conclusion: Conclusion) -> Iterator[Block]:
    outcome = Span(sentences.outcome(comparison, conclusion), _TONES[conclusion.outcome], bold=True)
    yield Paragraph([outcome, Span(f"{sentences.tally(comparison)}.")])
    caveats = [*sentences.caveats(comparison, conclusion), setups.other_causes(comparison)]
    yield from map(Paragraph.of, filter(None, caveats))
    if conclusion.command:
        yield Paragraph.of(f"{conclusion.advice}:")
        yield listings.commands(conclusion.command)


def _terminal(comparison: Comparison, changed: Sequence[Group]) -> list[Section]:
    section = partial(Section, views=["terminal"])
    is_long = len(comparison.rows) > _ROWS_ON_SCREEN
    counters, unlisted = _counters(comparison, partial(_is_notable, comparison))
    return [
        section(tables.difference_lines(comparison), _DIFFERENCES),
        *(section(blocks, title) for title, blocks in tables.for_terminal(counters)),
        section(unlisted),
        *(section(blocks, title) for title, blocks in tables.for_terminal(comparison.rows)),
        section(list(tables.rules(comparison)), _RULES),
        section(list(map(Paragraph.of, sentences.method(comparison)))),
        section([tables.changes(comparison, changed if is_long else [])], "What changed"),
    ]


def _report(comparison: Comparison, changed: Sequence[Group]) -> list[Section]:
    """The page and the Markdown summary have the same order, but the summary folds long parts."""
    both: list[View] = ["summary", "page"]
    changes = tables.changes(comparison, changed, partial(details.anchor, changed))
    failed = [row for row in comparison.rows if row.reason == "newly fails"]
    failures = [Paragraph([Span(f"{row.name}:", bold=True), Span(row.detail)]) for row in failed]
    method = list(map(Paragraph.of, sentences.method(comparison)))
    return [
        Section([changes], "What changed", views=both),
        Section(failures, "Cases that newly fail", views=["page"]),
        Section(list(tables.rules(comparison)), _RULES, id="rules", views=both),
        Section([tables.differences(comparison)], _DIFFERENCES, views=both),
        Section(details.for_page(comparison, changed), "Changed cases", views=["page"]),
        Section(
            list(details.for_summary(comparison, changed)),
            "Changed cases",
            views=["summary"],
            folded=True,
        ),
        Section(method, "Overview", views=both, plot_jobs=_plot_jobs(comparison, changed)),
        *_all_results(comparison),
    ]


def _all_results(comparison: Comparison) -> Iterator[Section]:
    counters, unlisted = _counters(comparison, lambda row: not comparison.is_identical(row))
    blocks = [tables.cases(comparison.rows), tables.counters(counters), *unlisted]
    yield Section(blocks, "All results", views=["page"])
    # Markdown may cut a table short, so the rows that matter come first.
    rows = sorted(comparison.rows, key=lambda row: not _is_notable(comparison, row))
    counters, unlisted = _counters(comparison, partial(_is_notable, comparison))
    blocks = [tables.cases(rows), tables.counters(counters), *unlisted]
    yield Section(blocks, "All results", views=["summary"], folded=True)


def _is_notable(comparison: Comparison, row: Row) -> bool:
    if row.compared:
        return bool(direction(row, comparison.margin) or row.budget)
    return row.reason != "skipped in both"


def _counters(
    comparison: Comparison, is_listed: Callable[[Row], bool]
) -> tuple[list[Row], list[Block]]:
    """Returns the counters to list, and a sentence about the others if there are any."""
    listed = {row: is_listed(row) for row in comparison.counters}
    others = sentences.unlisted_counters(comparison, [row for row in listed if not listed[row]])
    return [row for row in listed if listed[row]], [Paragraph.of(others)] if others else []


def _plot_jobs(comparison: Comparison, changed: Sequence[Group]) -> list[Callable[[], Plot]]:
    """If the names do not fit, one plot names the largest changes and another shows all cases."""

    def draw(name: str, *, limit: int | None = None, named: bool = True) -> Plot:
        from streamgauge.render.compare import plot  # Loading Matplotlib is slow.

        return plot.ratios(comparison, changed, name, limit=limit, named=named)

    rows = sum(bool(row.ratio) for row in comparison.rows)
    if rows <= _MAX_NAMED_ROWS:
        return [partial(draw, "ratios")] if rows else []
    return [
        partial(draw, "ratios", limit=_MAX_NAMED_ROWS // 2),
        partial(draw, "ratios-all", named=False),
    ]
