"""Finds the commit that made a case slower. The caller runs the duels between commits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.compare.conclusion import Outcome, bound, repeat
from streamgauge.errors import StreamgaugeError
from streamgauge.git.commit import Commit

_MAX_ROUNDS = 3  # How often the two duels that halve a range may be run.

# Runs a duel between two commits. It raises StreamgaugeError if either cannot be measured.
RunDuel = Callable[[Commit, Commit], Row]
# Returns the commits of the branch that a merge brought in.
Branch = Callable[[Commit, Commit], Sequence[Commit]]


@dataclass(frozen=True, slots=True)
class Bisection:
    overall: Row  # The duel of BAD against GOOD.
    before: Commit
    suspects: tuple[Commit, ...]  # Oldest first. Only the last one could be measured.
    # The duel of the last suspect against `before`. It is independent of the search's duels.
    step: Row
    skipped: tuple[Commit, ...] = ()
    merges: tuple[Commit, ...] = ()  # The merges that contain the suspects, outermost first.
    command: str = ""  # If no culprit was found, the command that could find one.

    @property
    def outcome(self) -> Outcome:
        return "regression" if self.culprit else "cannot tell"

    @property
    def confirmed(self) -> bool:
        return self.step.verdict == "slower"

    @property
    def culprit(self) -> Commit | None:
        return self.suspects[0] if self.confirmed and len(self.suspects) == 1 else None

    @property
    def remaining_ratio(self) -> float | None:
        """The combined ratio of all other commits, if it clearly differs from 1."""
        if self.step.ratio and self.overall.ratio and _disjoint(self.step, self.overall):
            return self.overall.ratio / self.step.ratio
        return None


class NoSlowdownError(StreamgaugeError):
    """No case is slower at BAD than at GOOD. `command` could settle a doubt, if there is one."""

    def __init__(self, message: str, rows: Sequence[Row], command: str = "") -> None:
        super().__init__(message)
        self.rows, self.command = rows, command
        self.outcome: Outcome = "cannot tell" if command else "no regression"


def select_case(rows: Sequence[Row], pattern: str, command: Sequence[str], pairs: int) -> Row:
    """Returns the case whose name equals `pattern`, or else the one that is most clearly slower.

    If there is none, it raises NoSlowdownError. `command` holds the words of the running command,
    and `pairs` is the size of the duel that gave the rows.
    """
    rows = [row for row in rows if row.name == pattern] or rows
    # The search follows the median, which a slow tail does not move.
    slower = (row for row in rows if row.verdict == "slower" and row.reason != "slow tail")
    if followable := [row for row in slower if row.ratio]:
        return max(followable, key=lambda row: row.low or 0)
    doubts = [
        row
        for row in rows
        if row.verdict == "slower" or row.is_undecided or row.reason == "newly fails"
    ]
    if not doubts and any(row.compared for row in rows):
        what = rows[0].name if len(rows) == 1 else f"any of the {len(rows)} cases"
        percent = math.ceil(round(1000 * bound(rows), 6)) / 10
        size = f" larger than {percent:g}%" if percent else ""
        raise NoSlowdownError(
            f"no regression{size} from GOOD to BAD in {what}, so there is nothing to bisect", rows
        )
    doubts = doubts or list(rows)
    if noisy := [row.name for row in doubts if row.verdict == "inconclusive"]:
        retry = repeat(command, noisy, pairs)
    else:
        retry = repeat(["streamgauge", "duel", "--commits", *command[2:]], [r.name for r in doubts])
    reasons = "".join(f"{row.name} ({_outcome(row)}); " for row in doubts[:3])
    raise NoSlowdownError(
        f"cannot tell, because no case has a slowdown to follow; {reasons}run: {retry}", rows, retry
    )


def with_command(found: Bisection, command: Sequence[str], pairs: int) -> Bisection:
    """More pairs can confirm a slowdown, but they cannot make a skipped commit measurable."""
    if found.culprit:
        return found
    return replace(
        found, command=repeat(command, [found.step.name], 0 if found.confirmed else pairs)
    )


def bisect(
    path: Sequence[Commit],
    overall: Row,
    run_duel: RunDuel,
    branch: Branch,
    say: Callable[[str], None] = lambda _: None,
) -> Bisection:
    """Searches `path`, whose last commit is slower than its first.

    If the search ends at a merge, it continues in the merged branch.
    """
    low, high = 0, len(path) - 1
    skipped: list[Commit] = []
    while untried := [i for i in range(low + 1, high) if path[i] not in skipped]:
        middle = min(untried, key=lambda i: abs(2 * i - low - high))
        say(f"{high - low} commits left; trying {path[middle]}")
        try:
            earlier = _is_earlier(path[low], path[middle], path[high], run_duel)
        except StreamgaugeError as error:
            say(f"skipped: {error}")
            skipped.append(path[middle])
        else:
            low, high = (low, middle) if earlier else (middle, high)
    say(f"confirming {path[high]}")
    step = run_duel(path[low], path[high])
    found = Bisection(overall, path[low], tuple(path[low + 1 : high + 1]), step, tuple(skipped))
    if not (found.culprit and (merged := branch(found.before, found.culprit))):
        return found

    say(f"{found.culprit.sha[:10]} is a merge; searching its branch")
    try:
        if run_duel(merged[0], merged[-1]).verdict != "slower":
            return found  # Neither side is slower alone, so the merge itself is the cause.
        inner = bisect(merged, overall, run_duel, branch, say)
    except StreamgaugeError as error:
        say(f"cannot search the branch: {error}")
        return found
    # A branch may contain a small slowdown while the merge itself caused the large one.
    if not inner.confirmed or _shift(inner.step) < _shift(step) / 2:
        return found
    return replace(inner, skipped=(*skipped, *inner.skipped), merges=(found.culprit, *inner.merges))


def _is_earlier(low: Commit, middle: Commit, high: Commit, run_duel: RunDuel) -> bool:
    """Returns whether the first half contains more of the slowdown than the second half.

    Testing only whether `middle` is slower than `low` would follow any small change in the range.
    It would also treat an inconclusive duel as proof that the first half is fine.
    """
    lead = 0.0
    for _ in range(_MAX_ROUNDS):
        first = run_duel(low, middle)
        lead += _shift(first)
        second = run_duel(middle, high)
        lead -= _shift(second)
        if _disjoint(first, second):
            break
    return lead > 0


def _shift(row: Row) -> float:
    if not row.ratio:
        raise StreamgaugeError(f"{row.name} has no ratio ({_outcome(row)})")
    return math.log(row.ratio)


def _outcome(row: Row) -> str:
    return ": ".join(filter(None, (row.reason or row.verdict, row.detail)))


def _disjoint(one: Row, other: Row) -> bool:
    """Whether the two intervals have no ratio in common."""
    return max(one.low or 0, other.low or 0) > min(one.high or math.inf, other.high or math.inf)
