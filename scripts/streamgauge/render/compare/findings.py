"""Says in words what changed between the two sides."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.groups import Group, factor
from streamgauge.render import numbers
from streamgauge.render.compare import setups
from streamgauge.render.numbers import count

_NAMED_GROUPS = 2
_MAX_CLAUSES = 3


def headline(comparison: Comparison, groups: Sequence[Group]) -> str:
    """For example, "On NVIDIA H200, from driver 1 to 2: event queries are 2.10x slower"."""
    return f"{setups.scope(comparison)}: {finding(comparison, groups)}"


def finding(comparison: Comparison, groups: Sequence[Group], most: int = _MAX_CLAUSES) -> str:
    """Joins the `most` important clauses. Bad news comes before good news."""
    confirmed = [group for group in groups if group.confirmed]
    bad = [group for group in confirmed if group.direction != "faster"]
    doubtful = [group for group in groups if not group.confirmed]
    faster = [group for group in confirmed if group.direction == "faster"]
    # A doubtful change is left to the table if a confirmed regression is the news.
    ordered = [*bad, *faster] if bad else sorted([*faster, *doubtful], key=_times_first)
    alike = [list(each) for _, each in groupby(ordered, lambda group: group.finding)]
    clauses = [_clause(comparison, each, named=not i) for i, each in enumerate(alike)]
    at = int(bool(bad))
    clauses[at:at] = _failures(comparison)
    if all(group.is_counter for group in groups):
        clauses.append(_unchanged(comparison))
    text = "; ".join(clauses[:most])
    shift = comparison.common_shift
    text += "; the machine may be the cause" * bool(shift and shift.machine_changed)
    return text + "; the results are incomplete" * bool(comparison.damage)


def subject(group: Group) -> str:
    """A single case of another program has only its name to describe it."""
    if group.is_counter:
        return f"counter {group.subject}"
    return group.subject if group.is_kind or group.rows[1:] else group.rows[0].name


def change(group: Group, rows: Sequence[Row]) -> str:
    """For example, "1.21x to 1.65x slower". The rows have the same finding as `group`."""
    if group.direction == "slow tail":
        return "slower in some samples"
    word = group.direction
    if group.is_counter:
        word = "worse" if word == "slower" else "better"  # type: ignore[assignment]
    factors = [factor(row) for row in rows]
    if math.inf in factors:
        return word
    sizes = dict.fromkeys(_factor(each) for each in (min(factors), max(factors)))
    return f"{' to '.join(sizes)} {word}"


def _times_first(group: Group) -> tuple[bool, bool]:
    return group.is_counter, group.direction == "faster" and not group.confirmed


def _clause(comparison: Comparison, alike: Sequence[Group], *, named: bool) -> str:
    first = alike[0]
    rows = [row for group in alike for row in group.rows]
    is_all = not first.is_counter and len(rows) == sum(row.compared for row in comparison.rows)
    if first.is_counter or not named or (is_all and len(alike) > _NAMED_GROUPS):
        things = count(len(rows), "counter" if first.is_counter else "case")
        every = "all " * (is_all and len(rows) == len(comparison.rows) > 1)
        text = f"{every}{things} {_verb(first, plural=len(rows) > 1)} {change(first, rows)}"
    else:
        parts = [_sentence(group) for group in alike[:_NAMED_GROUPS]]
        if others := [row for group in alike[_NAMED_GROUPS:] for row in group.rows]:
            verb = _verb(first, plural=len(others) > 1)
            parts.append(f"{count(len(others), 'other case')} {verb} {change(first, others)}")
        text = ", and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    if any(row.reason == "work changed" for row in rows):
        text += ", with a different amount of work"
    if first.confirmed:
        return text
    if all(row.reason == "too few processes" for row in rows):
        return f"{text}, but there are too few processes to confirm it"
    return f"{text}, but the results are too noisy to confirm it"


def _sentence(group: Group) -> str:
    text = f"{subject(group)} {_verb(group, plural=group.is_kind)} {change(group, group.rows)}"
    is_partial = len(group.rows) < group.compared and subject(group) != group.rows[0].name
    return text + f" in {len(group.rows):,} of {group.compared:,} cases" * is_partial


def _verb(group: Group, *, plural: bool) -> str:
    if group.confirmed:
        return "are" if plural else "is"
    return "look" if plural else "looks"


def _failures(comparison: Comparison) -> Iterator[str]:
    cases = [row.name for row in comparison.rows if row.reason == "newly fails"]
    rules = [rule.id for rule in comparison.rules if rule.new == "fail"]
    for noun, names in (("case", cases), ("rule", rules)):
        if names[1:]:
            yield f"{count(len(names), noun)} newly fail"
        elif names:
            yield f"{noun} {names[0]} newly fails"


def _unchanged(comparison: Comparison) -> str:
    rows = [row for row in comparison.rows if row.compared]
    if not rows:
        return "the two sides have no measured case in common"
    margin = f"{100 * comparison.margin:g}%"
    lost = sum(row.is_undecided for row in comparison.rows if not row.compared)
    rest = f", but {count(lost, 'case')} could not be compared" * bool(lost)
    if not (unsure := [row for row in rows if row.verdict == "inconclusive"]):
        return f"no {'compared ' * bool(lost)}time changed by more than {margin}{rest}"
    why = (
        "are too few processes" if unsure[0].reason == "too few processes" else "is too much noise"
    )
    doubt = f"there {why} to rule out a change in {count(len(unsure), 'case')}"
    return f"the measured times are within {margin} of each other, but {doubt}"


def _factor(value: float) -> str:
    """Has enough decimals that a change never reads as 1.00."""
    if value >= 1.1 or value == 1:
        return numbers.ratio(value)
    return f"{value:.{1 - math.floor(math.log10(value - 1))}f}\N{MULTIPLICATION SIGN}"
