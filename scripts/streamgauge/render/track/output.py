"""Builds the document for a history."""

from streamgauge.analysis.track.gate import Verdict
from streamgauge.analysis.track.tracking import Kind, Tracking
from streamgauge.render.document import Document, Paragraph, Section, View
from streamgauge.render.table import Span
from streamgauge.render.track import records, sentences, tables, timelines
from streamgauge.render.track.links import Links
from streamgauge.render.track.verdict import Invocation, headline, notes

_TITLES: dict[Kind, str] = {
    "step": "Steps",
    "provisional": "Provisional steps (too recent to distinguish from a spike)",
    "machine": "Steps at a machine change (not attributed to a commit)",
    "drift": "Gradual drift",
}


def build(tracking: Tracking, verdict: Verdict, invocation: Invocation) -> Document:
    links = Links.of(tracking)
    title, tone = headline(tracking, verdict)
    method = f"{sentences.history(tracking)} {sentences.method(tracking)}"
    plots = [timelines.widget(tracking, links)] if tracking.timelines else []

    def changes(view: View) -> list[Section]:
        return [
            Section(
                list(tables.narrow_changes(tracking, kind, links))
                if view == "terminal"
                else [tables.changes(tracking, kind, links)],
                heading,
                id=kind,
                views=[view],
            )
            for kind, heading in _TITLES.items()
        ]

    return Document(
        headline=title,
        tone=tone,
        sources=[
            Paragraph([Span("Series:", bold=True), Span(each)])
            for each in sentences.sources(tracking)
        ],
        notes=[
            *notes(tracking, verdict, invocation),
            *([Paragraph.of(method)] if tracking.timelines else []),
        ],
        warnings=tracking.warnings,
        sections=[
            *changes("terminal"),
            *changes("summary"),
            Section([tables.commits(tracking, links)], "Changes by commit", views=["page"]),
            Section([tables.rules(tracking)], "Rules whose outcome changed"),
            Section([tables.count_changes(tracking)], "Counts from traces that changed"),
            Section(plots, "Timelines", id="timelines", views=["page"]),
            *changes("page"),
            Section([tables.setup_changes(tracking)], "Changes to the machine and its tools"),
        ],
        records=records.csv_records(tracking),
        data=records.json_data(tracking, verdict, invocation),
    )
