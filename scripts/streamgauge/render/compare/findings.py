"""Says in words what changed between the two sides."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.analysis.compare.groups import Group, factor
from streamgauge.render import counts, numbers
from streamgauge.render.compare import setups
from streamgauge.render.numbers import count
from streamgauge.results.sides import device_of

_COUNTER_WORDS = {"slower": "worse", "faster": "better"}


def headline(comparison: Comparison, groups: Sequence[Group]) -> str:
    """For example, "On NVIDIA H200, from driver 1 to 2: event queries are 2.10x slower"."""
    return f"{setups.scope(comparison)}: {finding(comparison, groups)}"


def finding(comparison: Comparison, groups: Sequence[Group], named: int = 2) -> str:
    """Names the first `named` groups. Bad news displaces good news, which is left to the tables."""
    confirmed = _bad_or_all([group for group in groups if group.confirmed])
    is_bad = any(group.direction != "faster" for group in confirmed)
    doubtful = [] if is_bad else _bad_or_all([group for group in groups if not group.confirmed])
    clauses = [*_failures(comparison), counts.clause(comparison.counts)]
    if confirmed:
        clauses.insert(0 if is_bad else len(clauses), _clause(comparison, confirmed, named))
    if doubtful:
        rows = (row for group in doubtful for row in group.rows)
        clauses.append(f"{_clause(comparison, doubtful, named)}, but {_doubt(rows)} to confirm it")
    if all(group.is_counter for group in groups):
        clauses.append(_unchanged(comparison, states_doubt=not doubtful))
    elif not (is_bad or doubtful):
        clauses.append(_undecided(comparison))
    if comparison.common_shift and comparison.common_shift.machine_changed:
        clauses.append("the machine may be the cause")
    if comparison.damage:
        clauses.append("the results are incomplete")
    return "; ".join(filter(None, clauses))


def subject(group: Group) -> str:
    """A single case of another program has only its name to describe it."""
    if not (group.is_kind or group.rows[1:]):
        return group.rows[0].title
    device, *others = {device_of(row.name) for row in group.rows}
    name = f"counter {group.subject}" if group.is_counter else group.subject
    return f"{name} on {device}" if device and not others else name


def change(group: Group, rows: Sequence[Row], *, up_to: bool = False) -> str:
    """For example, "1.21x to 1.65x slower". The rows have the same finding as `group`."""
    if group.direction == "slow tail":
        return "slower in some samples"
    word = _COUNTER_WORDS[group.direction] if group.is_counter else group.direction
    factors = [factor(row) for row in rows]
    if math.inf in factors:
        return word
    least, most = _factor(min(factors)), _factor(max(factors))
    size = f"up to {most}" if up_to else most if least == most else f"{least} to {most}"
    return f"{size} {word}"


def _bad_or_all(groups: Sequence[Group]) -> Sequence[Group]:
    return [group for group in groups if group.direction != "faster"] or groups


def _clause(comparison: Comparison, groups: Sequence[Group], named: int) -> str:
    """Names the first groups, and counts the rows of the others."""
    first = groups[0]
    rows = [row for group in groups for row in group.rows]
    is_uniform = all(group.finding == first.finding for group in groups)
    if is_uniform and groups[named:] and set(rows) == set(comparison.rows):
        text = f"all {len(rows):,} cases {_verb(first, plural=True)} {change(first, rows)}"
    else:
        parts = [_named(group) for group in groups[:named]]
        others = groupby(groups[named:], lambda group: group.finding)
        for _, alike in others:
            parts.append(_counted(list(alike), "other case" if parts else "case"))
        text = ", and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    return text + ", with a different amount of work" * (first.rows[0].reason == "work changed")


def _named(group: Group) -> str:
    is_one_case = subject(group) == group.rows[0].title or group.compared == 1
    size = change(group, group.rows, up_to=not is_one_case)
    return f"{subject(group)} {_verb(group, plural=group.is_kind)} {size}"


def _counted(alike: Sequence[Group], noun: str) -> str:
    first, rows = alike[0], [row for group in alike for row in group.rows]
    things = count(len(rows), "counter" if first.is_counter else noun)
    several = len(rows) > 1
    return f"{things} {_verb(first, plural=several)} {change(first, rows, up_to=several)}"


def _verb(group: Group, *, plural: bool) -> str:
    if group.confirmed:
        return "are" if plural else "is"
    return "look" if plural else "looks"


def _doubt(rows: Iterable[Row]) -> str:
    too_few = all(row.reason == "too few processes" for row in rows)
    return "there are too few processes" if too_few else "the results are too noisy"


def _failures(comparison: Comparison) -> Iterator[str]:
    cases = [row.name for row in comparison.rows if row.reason == "newly fails"]
    rules = [rule.id for rule in comparison.rules if rule.new == "fail"]
    for noun, names in (("case", cases), ("rule", rules)):
        if names[1:]:
            yield f"{count(len(names), noun)} newly fail"
        elif names:
            yield f"{noun} {names[0]} newly fails"


def _unchanged(comparison: Comparison, *, states_doubt: bool) -> str:
    if not any(row.compared for row in comparison.rows):
        return "no case could be compared" * (not comparison.counts or bool(comparison.rows))
    margin = f"{100 * comparison.margin:g}%"
    if doubt := _undecided(comparison):
        within = f"the measured times are within {margin} of each other"
        return f"{within}, but {doubt}" if states_doubt else within
    lost = sum(not row.compared and row.reason != "skipped in both" for row in comparison.rows)
    rest = f", but {count(lost, 'case')} could not be compared" * bool(lost)
    return f"no {'compared ' * bool(lost)}time changed by more than {margin}{rest}"


def _undecided(comparison: Comparison) -> str:
    rows = [row for row in comparison.rows if row.verdict == "inconclusive"]
    return f"{_doubt(rows)} to rule out a change in {count(len(rows), 'case')}" if rows else ""


def _factor(value: float) -> str:
    """Has enough decimals that a change never reads as 1.00."""
    if value >= 1.1 or value == 1:
        return numbers.ratio(value)
    return f"{value:.{1 - math.floor(math.log10(value - 1))}f}\N{MULTIPLICATION SIGN}"
