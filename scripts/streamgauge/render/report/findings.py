"""Puts a device's findings into words."""

from collections.abc import Iterator, Sequence
from functools import partial

from streamgauge.analysis.common_shift import CommonShift
from streamgauge.analysis.report.health import KINDS, Finding
from streamgauge.analysis.report.speed import Cost
from streamgauge.render.document import Notices
from streamgauge.render.numbers import duration, ratio, short_list
from streamgauge.render.report.device import MeasuredDevice, merged_lines

_MAX_LINES = 3  # For each kind of finding and each device. The tables and the JSON have them all.


def blocks(shown: Sequence[MeasuredDevice]) -> list[Notices]:
    """Lists the problems, and then the doubts."""
    lines = partial(_lines, brief=len(shown) > 1)
    return [
        Notices(merged_lines(shown, partial(lines, problems=True)), "bad"),
        Notices(merged_lines(shown, partial(lines, problems=False)), "warn"),
    ]


def sentence(finding: Finding) -> str:
    name, detail = finding.name, finding.detail
    if cost := finding.cost:
        text = f"{name} takes {_against_reference(cost)}"
        if finding.kind == "too_noisy":
            return f"{text}, but it is too noisy to rule out a slowdown."
        if finding.kind == "too_fast":
            return f"{text}. Check that it still does its work."
        if finding.kind == "unconfirmed_slowdown":
            return f"{text}, but the runs are too short or too noisy to confirm that."
        return f"{text}."
    match finding.kind:
        case "rule_failed":
            return f"The rule {name} failed. {detail and f'It requires: {detail}'}".rstrip()
        case "rule_inconclusive":
            return f"The rule {name} was inconclusive."
        case "case_failed":
            return f"{name} failed: {detail}"
        case "not_compared":
            return f"{name} was not compared with the reference: {detail}."
    return detail


def ratio_range(costs: Sequence[Cost]) -> str:
    ends = min(cost.ratio for cost in costs), max(cost.ratio for cost in costs)
    return " to ".join(dict.fromkeys(map(ratio, ends)))


def _lines(device: MeasuredDevice, *, problems: bool, brief: bool) -> Iterator[str]:
    for kind in KINDS:
        found = device.health.of_kind(kind)
        if not found or found[0].is_problem != problems:
            continue
        if kind == "slower_than_baseline":
            yield _common_cause(device.health.speed.common_shift, brief=brief)
        if kind == "too_noisy" and found[1:]:
            names = short_list([finding.name for finding in found])
            yield f"These cases are too noisy to rule out a slowdown: {names}."
        else:
            yield from _summarized(found, 1 if brief and found[0].cost else _MAX_LINES)


def _common_cause(shift: CommonShift | None, *, brief: bool) -> str:
    if not shift or shift.ratio < 1:
        return ""
    text = "The cases slowed down together, so look for a common cause, such as the CPU."
    if brief or not shift.machine_changed:
        return text
    return f"{text} Observed: {'; '.join(shift.evidence)}."


def _summarized(found: Sequence[Finding], most: int) -> Iterator[str]:
    """Shows one case of each family, so that a family with many variants cannot hide the others."""
    shown, rest = found, []
    if len(found) > most + 1:
        worst = {each.name.partition("/")[0]: each for each in reversed(found)}.values()
        shown = [each for each in found if each in worst][:most]
        rest = [each.name for each in found if each not in shown]
    yield from map(sentence, shown)
    if rest:
        yield f"Also affected: {short_list(rest)}."


def _against_reference(cost: Cost) -> str:
    time, reference = duration(cost.time_ns), duration(cost.reference_ns)
    return f"{time}, which is {ratio(cost.ratio)} the reference of {reference}"
