"""Builds the document for a comparison."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.conclusion import Conclusion, Outcome
from streamgauge.render.compare import records, sentences, tables
from streamgauge.render.document import Block, Document, Paragraph, Plot, Preformatted, Section
from streamgauge.render.table import Span, Tone

_TONES: dict[Outcome, Tone] = {"regression": "bad", "no regression": "good", "cannot tell": "warn"}
_MAX_UNFOLDED_ROWS = 20
_MAX_NAMED_ROWS = 50  # A plot with more rows has no room for their names.


def build(comparison: Comparison, conclusion: Conclusion) -> Document:
    cases = tables.cases(comparison, comparison.rows)
    counters = tables.counters(comparison, comparison.counters)
    rules, differences = tables.rules(comparison), tables.differences(comparison)
    changes = tables.changes(comparison)
    return Document(
        headline=sentences.headline(comparison),
        sources=[
            Paragraph([Span(name, bold=True), Span(sentences.side(comparison, side))])
            for name, side in (("Base:", comparison.base), ("New:", comparison.new))
        ],
        notes=[
            *_conclusion(comparison, conclusion),
            *map(Paragraph.of, sentences.summary(comparison)),
        ],
        warnings=comparison.warnings,
        sections=[
            Section([cases, counters, rules, differences, changes], views=["terminal"]),
            *_summary_sections(comparison),
            Section([changes, differences], views=["page"]),
            Section(views=["summary", "page"], plot_jobs=_plot_jobs(comparison)),
            Section([cases, counters, rules], views=["page"]),
        ],
        records=records.csv_records(comparison),
        data=records.json_data(comparison, conclusion),
    )


def _summary_sections(comparison: Comparison) -> list[Section]:
    """Shows the findings first, and folds the other rows if they would distract from them."""
    changed_cases, other_cases = _split(comparison.rows)
    changed_counters, other_counters = _split(comparison.counters)
    findings = [
        tables.cases(comparison, changed_cases),
        tables.counters(comparison, changed_counters),
        tables.rules(comparison),
        tables.differences(comparison),
    ]
    others = [tables.cases(comparison, other_cases), tables.counters(comparison, other_counters)]
    rest = Section(others, views=["summary"])
    if changed_cases or len(comparison.rows) > _MAX_UNFOLDED_ROWS:
        rest = replace(rest, title="Unchanged or inconclusive", folded=True)
    return [Section(findings, views=["summary"]), rest]


def _split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Returns the rows that are findings, and the other rows."""
    findings: list[Row] = []
    others: list[Row] = []
    for row in rows:
        is_quiet = row.verdict in ("same", "inconclusive") or row.reason == "skipped in both"
        (others if is_quiet else findings).append(row)
    return findings, others


def _conclusion(comparison: Comparison, conclusion: Conclusion) -> list[Block]:
    outcome, *details = sentences.conclusion(comparison, conclusion)
    blocks: list[Block] = [Paragraph([Span(outcome, _TONES[conclusion.outcome], bold=True)])]
    blocks += map(Paragraph.of, details)
    if conclusion.command:
        blocks += Paragraph.of(f"{conclusion.advice}:"), Preformatted(conclusion.command)
    return blocks


def _plot_jobs(comparison: Comparison) -> list[Callable[[], Plot]]:
    """If the names do not fit, one plot names the largest changes and another shows all cases."""

    def draw(name: str, *, limit: int | None = None, named: bool = True) -> Plot:
        from streamgauge.render.compare import plot  # Loading Matplotlib is slow.

        return plot.ratios(comparison, name, limit=limit, named=named)

    rows = sum(bool(row.ratio) for row in comparison.rows)
    if rows <= _MAX_NAMED_ROWS:
        return [partial(draw, "ratios")] if rows else []
    return [
        partial(draw, "ratios", limit=_MAX_NAMED_ROWS // 2),
        partial(draw, "ratios-all", named=False),
    ]
