"""Describes each changed case fully enough that somebody else can check it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from streamgauge.analysis.compare import reproduce
from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.groups import Group, in_turns, operation_of
from streamgauge.render.compare import findings, listings, sentences, tables
from streamgauge.render.compare.distributions import MAX_DOTS, Axis
from streamgauge.render.document import Block, Definitions, Paragraph, Widget
from streamgauge.render.numbers import count, precise_ratio
from streamgauge.render.table import Span, Tone

_OPEN_GROUPS = 6  # The page shows the largest change of this many groups without a click.
_MAX_IN_SUMMARY = 8


@dataclass(frozen=True, slots=True)
class Distribution:
    side: str
    samples: Sequence[float]  # Sorted.
    typical: float  # The value that the tables show.
    text: str


@dataclass(frozen=True, slots=True)
class Detail:
    row: Row
    name: str
    change: str
    tone: Tone
    facts: Sequence[tuple[str, str]]
    distributions: Sequence[Distribution]
    command: str

    @property
    def axis(self) -> Axis:
        return Axis.covering([each.samples for each in self.distributions])


def anchor(groups: Sequence[Group], group: Group) -> str:
    return f"#change-{groups.index(group) + 1}"


def for_page(comparison: Comparison, groups: Sequence[Group]) -> list[Block]:
    legend = f"The dots are up to {MAX_DOTS} samples, and the bar is the value that was compared."
    values = {
        "groups": groups,
        "open": _OPEN_GROUPS,
        "detail": partial(_detail, comparison),  # Only the page pays for hundreds of cases.
        "value": tables.value,
        "arguments": listings.arguments,
    }
    introduction = Paragraph.of(f"{legend} {instructions(comparison)}", "muted")
    return [introduction, Widget("compare/details.html", values)] if groups else []


def for_summary(comparison: Comparison, groups: Sequence[Group]) -> Iterator[Block]:
    group_of = {row: group for group in groups for row in group.rows}
    rows = in_turns(groups)
    if rows:
        yield Paragraph.of(instructions(comparison))
    for row in rows[:_MAX_IN_SUMMARY]:
        detail = _detail(comparison, group_of[row], row)
        yield Paragraph([Span(f"{detail.name}:", bold=True), Span(f"{detail.change}.")])
        facts = [*detail.facts, *((each.side, each.text) for each in detail.distributions)]
        yield Definitions([(Span(f"{term}:"), [Paragraph.of(text)]) for term, text in facts])
        yield listings.commands(detail.command)
    if more := len(rows[_MAX_IN_SUMMARY:]):
        yield Paragraph.of(f"The report's index.html describes {count(more, 'more change')}.")


def instructions(comparison: Comparison) -> str:
    if comparison.is_duel:
        return "Each command repeats the duel for one case."
    return (
        "To reproduce a change, run its first command on the base setup and its second command on "
        "the new setup. The third one compares their results."
    )


def _detail(comparison: Comparison, group: Group, row: Row) -> Detail:
    operation = operation_of(comparison, row)
    interval = f" (99% interval {sentences.interval(row)})" if row.low else ""
    facts = {
        "Measures": row.description,
        "API calls": ", ".join(operation.calls) if operation else "",
        "New / base": precise_ratio(row.ratio) + interval if row.ratio else "",
        "Label": row.label,
        "Note": sentences.note(row),
    }
    return Detail(
        row,
        tables.name(row),
        findings.change(group, [row]) + ", unconfirmed" * (not group.confirmed),
        tables.tone(row),
        [(term, text) for term, text in facts.items() if text],
        [
            _distribution("Base", row, comparison.base.samples(row), row.base),
            _distribution("New", row, comparison.new.samples(row), row.new),
        ],
        reproduce.commands(comparison, [row.name]),
    )


def _distribution(
    side: str, row: Row, samples: Sequence[float], typical: float | None
) -> Distribution:
    text = f"{tables.value(row, typical)}, {count(len(samples), 'sample')}"
    if samples[0] != samples[-1]:
        text += f" from {tables.value(row, samples[0])} to {tables.value(row, samples[-1])}"
    return Distribution(side, samples, typical or 0, text)
