"""Builds the document for a trace."""

from collections.abc import Iterator

from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.document import (
    Definitions,
    Document,
    Notices,
    Paragraph,
    Section,
    Widget,
)
from streamgauge.render.numbers import count
from streamgauge.render.table import Span
from streamgauge.render.trace import records, sentences, tables, timeline

_MAX_FINDINGS = 5  # Beyond these, only the largest finding of each further kind is described.


def build(profile: Profile) -> Document:
    return Document(
        headline=sentences.headline(profile),
        sources=[Paragraph([Span("Trace:", bold=True), Span(sentences.source(profile))])],
        warnings=sentences.warnings(profile),
        sections=list(_sections(profile)) if profile.costs else [],
        records=records.csv_records(profile),
        data=records.json_data(profile),
    )


def _sections(profile: Profile) -> Iterator[Section]:
    described = _described(profile)
    yield Section([described], "Findings, by host time", id="findings")
    if rest := len(profile.findings) - len(described.entries):
        more = f"--output and --format json also list {count(rest, 'smaller finding')}."
        yield Section([Paragraph.of(more, "muted")], views=["terminal", "summary"])
    if profile.excerpts:
        widget = Widget("trace/timeline.html", {"excerpts": profile.excerpts, "layout": timeline})
        yield Section([widget], "Timeline around the worst calls", id="timeline", views=["page"])

    relevant = [cost for cost in profile.costs if cost.kind != "other"]
    others = [cost for cost in profile.costs if cost.kind == "other"]
    yield Section(
        [tables.costs(profile, relevant, "calls"), Paragraph.of(sentences.baseline(profile))],
        "Host time of each call",
    )
    yield Section([Notices(list(sentences.limits(profile)), "muted")], "Limits of this trace")
    if rest:
        yield Section([tables.findings(profile)], "All findings", views=["page"])
    yield Section([tables.costs(profile, others, "other-calls")], "Other calls", views=["page"])


def _described(profile: Profile) -> Definitions:
    """The first finding of each kind also gives the fix."""
    entries, kinds = [], set()
    for rank, finding in enumerate(profile.findings, 1):
        paragraphs = [Paragraph.of(sentences.evidence(profile, finding))]
        if finding.kind not in kinds:
            paragraphs.append(Paragraph.of(f"Usual fix: {sentences.FIXES[finding.kind]}", "advice"))
        elif rank > _MAX_FINDINGS:
            continue
        kinds.add(finding.kind)
        entries.append((Span(f"{sentences.title(finding)}:"), paragraphs))
    return Definitions(entries)
