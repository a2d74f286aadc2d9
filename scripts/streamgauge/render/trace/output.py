"""Builds the document for a trace."""

from collections.abc import Iterator

from streamgauge.analysis.trace.profile import Profile
from streamgauge.render.document import (
    Block,
    Definitions,
    Document,
    Notices,
    Paragraph,
    Section,
    Widget,
)
from streamgauge.render.numbers import count
from streamgauge.render.table import Span
from streamgauge.render.trace import findings, records, sentences, tables, timeline

_MAX_FINDINGS = 3  # Beyond these, only the largest finding of each further kind is described.


def build(profile: Profile) -> Document:
    headline, tone = sentences.headline(profile)
    name, facts = Span(profile.trace.source, bold=True), Span(sentences.source(profile), "muted")
    summary = sentences.summary(profile)
    return Document(
        headline=headline,
        tone=tone,
        sources=[Paragraph([name, facts])],
        notes=[Paragraph.of(summary)] if summary else [],
        warnings=sentences.warnings(profile),
        sections=list(_sections(profile)) if profile.costs else [],
        records=records.csv_records(profile),
        data=records.json_data(profile),
    )


def _sections(profile: Profile) -> Iterator[Section]:
    """The terminal has the findings last, because its last lines stay on the screen."""
    described, title = _described(profile), "Findings, by host time"
    rest = len(profile.findings) - len(described.entries)
    more = f"--output and --format json also list {count(rest, 'smaller finding')}."
    shortened: list[Block] = [described, *([Paragraph.of(more, "muted")] if rest else [])]
    yield Section(shortened, title, views=["summary"])
    yield Section([described], title, id="findings", views=["page"])
    if profile.excerpts:
        widget = Widget("trace/timeline.html", {"excerpts": profile.excerpts, "layout": timeline})
        yield Section([widget], "Timeline around the worst calls", id="timeline", views=["page"])

    relevant = [cost for cost in profile.costs if cost.kind != "other"]
    others = [cost for cost in profile.costs if cost.kind == "other"]
    baseline, calls = Paragraph.of(sentences.baseline(profile), "muted"), "Host time of each call"
    table = tables.costs(profile, relevant, "calls")
    yield Section([table, baseline], calls, views=["summary", "page"])
    yield Section([*tables.narrow_costs(profile, relevant), baseline], calls, views=["terminal"])
    yield Section([Notices(list(sentences.limits(profile)), "muted")], "Limits of this trace")
    yield Section(shortened, title, views=["terminal"])
    if rest:
        yield Section([tables.all_findings(profile)], "All findings", views=["page"])
    yield Section([tables.costs(profile, others, "other-calls")], "Other calls", views=["page"])


def _described(profile: Profile) -> Definitions:
    """Each fix is given once."""
    entries, kinds, fixes = [], set(), set()
    for rank, finding in enumerate(profile.findings, 1):
        if rank > _MAX_FINDINGS and finding.kind in kinds:
            continue
        paragraphs = [Paragraph.of(findings.evidence(profile, finding))]
        if (fix := findings.fix(finding)) not in fixes:
            paragraphs.append(Paragraph.of(f"Usual fix: {fix}", "advice"))
        kinds.add(finding.kind)
        fixes.add(fix)
        entries.append((Span(f"{findings.title(finding)}:"), paragraphs))
    return Definitions(entries)
