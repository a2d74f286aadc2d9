"""Builds the report of one or more devices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from streamgauge.analysis.report.key_costs import PUBLISHED_SOURCES
from streamgauge.render.document import (
    Block,
    Document,
    Items,
    Notices,
    Paragraph,
    Plot,
    Section,
    View,
)
from streamgauge.render.formats.folder import write_folder
from streamgauge.render.numbers import count
from streamgauge.render.report import findings, key_costs, notices, records, rules, status, tables
from streamgauge.render.report.device import MeasuredDevice, cpu_caption, merged_lines
from streamgauge.render.report.families import FAMILIES
from streamgauge.render.report.plots import layout
from streamgauge.render.report.plots.panel import Panel
from streamgauge.render.table import Span

_WRITTEN: tuple[View, ...] = ("summary", "page")  # The views of report.md and index.html.
_FIRST_CHANGES = 4  # The first screen has room for this many. The others follow it.
_LEGEND = (
    "Time is the median, over the samples, of the time of one operation. The spread (±) is half "
    "the range of the samples, or of their middle 80% if there are ten or more. The ratio is the "
    "time divided by the reference. Where single calls were timed, the time is the mean of their "
    "middle half, and p50, p99 and max are their percentiles."
)


def write_report(shown: Sequence[MeasuredDevice], folder: Path) -> Path:
    """Writes index.html, report.md and the plots. Returns the path of index.html."""
    first = summary(shown)
    sections = [*first.sections, *_details(shown)]
    return write_folder(replace(first, sections=sections), folder)


def summary(shown: Sequence[MeasuredDevice], *, verbose: bool = False) -> Document:
    """Builds the first screen of the page, which is also what the terminal shows."""
    costs, changes = key_costs.table(shown), key_costs.ranked_changes(shown)
    references = merged_lines(shown, lambda device: [status.reference(device)])
    hints = merged_lines(
        shown, lambda device: [f"{status.coverage(device)} {status.next_step(device)}".strip()]
    )
    remarks = [*_muted(references), *_published(shown), *_muted(hints)]
    listed = tables.terminal_cases(shown, verbose=verbose)
    return Document(
        headline=status.headline(shown),
        tone=status.tone(shown),
        sources=_sources(shown),
        notes=findings.blocks(shown),
        warnings=notices.cautions(shown),
        sections=[
            Section([costs, *listed, *remarks], views=["terminal"]),
            Section([costs, *remarks], "Key costs" * bool(costs.rows), id="costs", views=_WRITTEN),
            Section(
                [Items(changes if verbose else changes[:_FIRST_CHANGES])],
                "What to change, largest gain first",
                id="advice",
            ),
        ],
        data=records.data(shown),
    )


def _muted(lines: Sequence[str]) -> list[Paragraph]:
    return [Paragraph.of(line, "muted") for line in lines]


def _sources(shown: Sequence[MeasuredDevice]) -> list[Paragraph]:
    """With several devices, the headline has no room for the status of each."""
    shared = [part for part in shown[0].origin if all(part in each.origin for each in shown)]
    if len(shown) == 1:
        return [Paragraph([Span(shown[0].full_label, bold=True), _origin(shared)])]
    own = [
        Paragraph(
            [
                Span(f"{device.label}:", bold=True, colour=device.colour),
                Span(f"{status.reasons(device)}.", status.tone([device])),
                _origin([part for part in device.origin if part not in shared]),
            ]
        )
        for device in shown
    ]
    return [*own, Paragraph([Span(cpu_caption(shown)), _origin(shared)])]


def _origin(parts: Sequence[str]) -> Span:
    return Span(" · ".join(parts), "muted")


def _published(shown: Sequence[MeasuredDevice]) -> list[Block]:
    if all(device.health.speed.kind != "published" for device in shown):
        return []
    links = [Span(f"{name},", "muted", link=url) for name, url in PUBLISHED_SOURCES.items()]
    return [Paragraph([Span("Sources:", "muted"), *links, Span("and our H200 run.", "muted")])]


def _details(shown: Sequence[MeasuredDevice]) -> list[Section]:
    panels, cases = layout.panels(shown, FAMILIES), tables.cases(shown)
    more_changes = Items(key_costs.ranked_changes(shown)[_FIRST_CHANGES:], _FIRST_CHANGES + 1)
    families = _family_sections(shown, panels)
    listed = [Paragraph.of(_LEGEND, "muted"), *_omitted_cases(shown, panels), cases]
    last = [
        Section(listed if cases.rows else [], "All cases", id="all-cases", views=["page"]),
        rules.section(shown),
        Section([tables.machines(shown)], "Machine", id="machine", views=["page"]),
    ]
    links = [Span(s.title, link=f"#{s.id}") for s in (*families, *last) if s.content or s.plot_jobs]
    # The reader of report.md can look up the built-in cases in the manual, but not a user's own.
    has_key_costs = bool(key_costs.table(shown).rows)
    in_summary = cases if has_key_costs else tables.with_descriptions(cases)
    return [
        Section([Notices(merged_lines(shown, _why_no_gpu))], views=_WRITTEN),
        Section([Paragraph(links)], id="contents", views=["page"]),
        Section([more_changes], "Smaller gains", id="more-advice", views=_WRITTEN),
        Section([in_summary], count(len(cases.rows), "case"), views=["summary"], folded=True),
        *families,
        *last,
    ]


def _why_no_gpu(device: MeasuredDevice) -> list[str]:
    reason = device.result.context.why_no_gpu
    return [reason and f"This device was measured because no GPU was usable: {reason}."]


def _family_sections(shown: Sequence[MeasuredDevice], panels: Sequence[Panel]) -> list[Section]:
    """The families without a module share a last section."""
    titles = {family.name: family.title for family in FAMILIES}
    jobs: dict[str, list[Callable[[], Plot]]] = {name: [] for name in (*titles, "other")}
    for panel in panels:
        jobs.get(panel.family, jobs["other"]).extend(panel.plot.jobs(shown, panel))
    other = "Other cases" if any(jobs[name] for name in titles) else "Plots"
    return [
        Section(title=titles.get(name, other), id=f"family-{name}", views=_WRITTEN, plot_jobs=own)
        for name, own in jobs.items()
        if own
    ]


def _omitted_cases(shown: Sequence[MeasuredDevice], panels: Sequence[Panel]) -> list[Block]:
    plotted = {name for panel in panels for name in panel.cases}
    if not (omitted := {name for device in shown for name in device.times} - plotted):
        return []
    return [Paragraph.of(f"The plots leave out {count(len(omitted), 'case')} of this table.")]
