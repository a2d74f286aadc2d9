"""Which commit made a case slower, from duels between commits that the caller carries out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from streamgauge.analysis.compare.comparison import Row
from streamgauge.errors import StreamgaugeError
from streamgauge.git.commit import Commit

_MOST_ROUNDS = 3  # of the two duels that halve a range

Contest = Callable[[Commit, Commit], Row]  # raises StreamgaugeError if it cannot be held
Branch = Callable[[Commit, Commit], Sequence[Commit]]  # the path that a merge brought in


@dataclass(frozen=True, slots=True)
class Bisection:
    overall: Row  # BAD against GOOD
    before: Commit
    suspects: tuple[Commit, ...]  # oldest first; all but the last could not be measured
    step: Row  # the last suspect against `before`, in a duel that had no part in choosing them
    skipped: tuple[Commit, ...] = ()
    merges: tuple[Commit, ...] = ()  # that brought the suspects in, outermost first

    @property
    def confirmed(self) -> bool:
        return self.step.verdict == "slower"

    @property
    def culprit(self) -> Commit | None:
        return self.suspects[0] if self.confirmed and len(self.suspects) == 1 else None

    @property
    def remaining_ratio(self) -> float | None:
        """The ratio that all other commits add up to, if it is clearly not 1."""
        if self.step.ratio and self.overall.ratio and _apart(self.step, self.overall):
            return self.overall.ratio / self.step.ratio
        return None


def select_case(rows: Sequence[Row], pattern: str) -> Row:
    """The case that `pattern` spells out, or else the one that is most surely slower."""
    rows = [row for row in rows if row.name == pattern] or rows
    if slower := [row for row in rows if row.verdict == "slower" and row.ratio]:
        return max(slower, key=lambda row: row.low or 0)
    if len(rows) > 1:
        found = f"none of the {len(rows)} cases is slower at BAD than at GOOD"
    else:
        ratio = f", ratio {rows[0].ratio:.3f}" if rows[0].ratio else ""
        found = f"{rows[0].name} is not slower at BAD than at GOOD ({_outcome(rows[0])}{ratio})"
    undecided = any(row.verdict == "inconclusive" for row in rows)
    advice = "give the duels more --pairs" if undecided else "see `streamgauge duel --commits`"
    raise StreamgaugeError(f"{found}, so there is nothing to bisect; {advice}")


def bisect(
    path: Sequence[Commit],
    overall: Row,
    contest: Contest,
    branch: Branch,
    say: Callable[[str], None] = lambda _: None,
) -> Bisection:
    """Searches a path whose last commit is slower than its first, and then inside a merge."""
    low, high = 0, len(path) - 1
    skipped: list[Commit] = []
    while untried := [i for i in range(low + 1, high) if path[i] not in skipped]:
        middle = min(untried, key=lambda i: abs(2 * i - low - high))
        say(f"{high - low} commits left; trying {path[middle]}")
        try:
            earlier = _is_earlier(path[low], path[middle], path[high], contest)
        except StreamgaugeError as error:
            say(f"skipped: {error}")
            skipped.append(path[middle])
        else:
            low, high = (low, middle) if earlier else (middle, high)
    say(f"confirming {path[high]}")
    step = contest(path[low], path[high])
    found = Bisection(overall, path[low], tuple(path[low + 1 : high + 1]), step, tuple(skipped))
    if not (found.culprit and (merged := branch(found.before, found.culprit))):
        return found

    say(f"{found.culprit.sha[:10]} is a merge; looking at its branch")
    try:
        if contest(merged[0], merged[-1]).verdict != "slower":
            return found  # each side is fine alone
        inner = bisect(merged, overall, contest, branch, say)
    except StreamgaugeError as error:
        say(f"cannot search the branch: {error}")
        return found
    # A branch may have a small slowdown of its own, beside the large one that merging it caused.
    if not inner.confirmed or _shift(inner.step) < _shift(step) / 2:
        return found
    return replace(inner, skipped=(*skipped, *inner.skipped), merges=(found.culprit, *inner.merges))


def _is_earlier(low: Commit, middle: Commit, high: Commit, contest: Contest) -> bool:
    """Whether the first half holds more of the slowdown than the second.

    Asking only whether `middle` is slower than `low` would chase any small change on the way,
    and take a noisy duel for an acquittal.
    """
    lead = 0.0
    for _ in range(_MOST_ROUNDS):
        first = contest(low, middle)
        lead += _shift(first)
        second = contest(middle, high)
        lead -= _shift(second)
        if _apart(first, second):
            break
    return lead > 0


def _shift(row: Row) -> float:
    if not row.ratio:
        raise StreamgaugeError(f"{row.name} has no ratio ({_outcome(row)})")
    return math.log(row.ratio)


def _outcome(row: Row) -> str:
    return ": ".join(filter(None, (row.reason or row.verdict, row.detail)))


def _apart(one: Row, other: Row) -> bool:
    """Whether the two intervals have no ratio in common."""
    return max(one.low or 0, other.low or 0) > min(one.high or math.inf, other.high or math.inf)
