"""Builds the document for a history."""

from streamgauge.analysis.track.gate import Verdict
from streamgauge.analysis.track.tracking import Kind, Tracking
from streamgauge.render.document import Document, Notices, Paragraph, Section, Widget
from streamgauge.render.table import Span, Tone
from streamgauge.render.track import records, sentences, tables, timeline
from streamgauge.render.track.verdict import Invocation, lines

_TITLES: dict[Kind, str] = {
    "step": "Steps",
    "provisional": "Provisional steps (too recent to distinguish from a spike)",
    "machine": "Steps at a machine change (not attributed to a commit)",
    "drift": "Gradual drift",
}
_TONES: dict[str, Tone] = {"regression": "bad", "cannot tell": "warn", "no regression": ""}


def build(tracking: Tracking, verdict: Verdict, invocation: Invocation) -> Document:
    anchors = {each: f"case-{i}" for i, each in enumerate(tracking.timelines)}
    timelines = Widget(
        "track/timelines.html",
        {"tracking": tracking, "anchors": anchors, "sentences": sentences, "svg": timeline},
    )
    return Document(
        headline=sentences.headline(tracking, verdict),
        sources=[
            Paragraph([Span("Series:", bold=True), Span(sentences.series(series))])
            for series in tracking.series
        ],
        notes=[
            Notices(lines(tracking, verdict, invocation), _TONES[verdict.outcome]),
            Paragraph.of(sentences.method(tracking)),
        ],
        warnings=tracking.warnings,
        sections=[
            *(
                Section([tables.changes(tracking, kind, anchors)], title, id=kind)
                for kind, title in _TITLES.items()
            ),
            Section([tables.rules(tracking)], "Rules whose outcome changed"),
            Section([tables.setup_changes(tracking)], "Changes to the machine and its tools"),
            Section([timelines], "Timelines", views=["page"]),
        ],
        records=records.csv_records(tracking),
        data=records.json_data(tracking, verdict, invocation),
    )
