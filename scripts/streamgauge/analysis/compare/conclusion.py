"""Sums up a comparison as one of three outcomes, with the command that would settle a doubt."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from streamgauge.analysis.compare import reproduce
from streamgauge.analysis.compare.comparison import Comparison, Row
from streamgauge.results.duel import MAX_PAIRS
from streamgauge.results.model import Count

Outcome = Literal["regression", "no regression", "cannot tell"]

_MORE_PAIRS = 4  # This factor halves the width of an interval.


@dataclass(frozen=True, slots=True)
class Conclusion:
    outcome: Outcome
    # For "no regression", the largest slowdown that the intervals still allow, as a fraction.
    bound: float | None = None
    reasons: tuple[str, ...] = ()  # The regressions, or the reasons why there is no answer.
    advice: str = ""  # For "cannot tell", the sentence that introduces the command.
    command: str = ""


def conclude(comparison: Comparison) -> Conclusion:
    if comparison.regressions and not _machine_may_explain(comparison):
        return Conclusion("regression", reasons=tuple(comparison.regressions))
    if reasons := (*comparison.defects, *comparison.undecided):
        return Conclusion("cannot tell", None, reasons, *_remedy(comparison))
    return Conclusion("no regression", bound(comparison.required_rows))


def bound(rows: Sequence[Row]) -> float:
    """Returns the largest slowdown in any interval. A row without one contributes its ratio."""
    worst = [1.0]
    for row in rows:
        if row.ratio and row.counter and row.counter.better == "higher":
            worst.append(1 / (row.low or row.ratio))
        elif row.ratio:
            worst.append(row.high or row.ratio)
    return max(worst) - 1


def repeat(
    command: Sequence[str], names: Sequence[str] = (), pairs: int = 0, budget: int = 0
) -> str:
    """Narrows a command to the named cases, and gives it `budget` or more than `pairs` pairs."""
    words = reproduce.narrowed(command, names)
    if pairs or budget:
        words = [word for word in words if not word.startswith(("--pairs=", "--budget="))]
        more = min(_MORE_PAIRS * pairs, MAX_PAIRS)
        words += ["--budget", str(budget)] if budget else ["--pairs", str(more)]
    return shlex.join(words)


def _machine_may_explain(comparison: Comparison) -> bool:
    """Whether every regression belongs to a case that merely followed a change of the machine."""
    if not (shift := comparison.common_shift):
        return False
    followers = {row.name for row in comparison.rows if row.ratio and shift.explains(row.ratio)}
    slower = [row for row in comparison.rows + comparison.counters if row.verdict == "slower"]
    return sum(row.name in followers for row in slower) == len(comparison.regressions)


def _remedy(comparison: Comparison) -> tuple[str, str]:
    rows, shift = comparison.undecided_rows, comparison.common_shift
    if comparison.new.context.measured_with == Count.TOOL and not rows:
        advice = "Trace the same marked steps on both sides, and save each trace"
        return advice, "streamgauge trace FILE --save RESULT.json"
    noisy = [row for row in rows if row.verdict == "inconclusive"]
    everything = comparison.damage or (shift and shift.machine_changed)
    if comparison.undecided_rules and not (rows or everything):
        return "Run the rules again with the new build", "streamgauge check"
    names = [] if everything else [row.name for row in noisy or rows]
    same_version = "Make the same version of each case run on both sides, and measure again"
    if not (comparison.duel_command or comparison.is_duel):
        again = "Measure each side on its own setup, preferably several times, and compare again"
        return again if everything or noisy else same_version, reproduce.commands(comparison, names)
    if noisy and comparison.is_duel:
        return _longer_duel(comparison, noisy)
    command = repeat(reproduce.applicable(comparison, comparison.duel_command, names), names)
    if comparison.damage:
        return "Measure again and replace the damaged results, or run a duel", command
    if everything:
        return "A duel measures both sides under the same conditions", command
    return "A duel gives narrower intervals" if noisy else same_version, command


def _longer_duel(comparison: Comparison, rows: Sequence[Row]) -> tuple[str, str]:
    names = list(dict.fromkeys(row.name for row in rows if row.budget or not comparison.budget))
    command = reproduce.applicable(comparison, comparison.duel_command, names)
    if comparison.budget:
        # Without a filter, the cases that are already decided take their time again.
        again = math.ceil(comparison.seconds or 0) if len(names) > reproduce.MAX_NAMES else 0
        advice = "A larger budget gives narrower intervals"
        return advice, repeat(command, names, budget=comparison.budget + again)
    # With few pairs, an end of the interval may be an outlier, which more pairs would exclude.
    ends = [
        min(abs(math.log(end)), abs(math.log(row.ratio)) + (row.spread or math.inf))
        for row in rows
        for end in (row.low, row.high)
        if end and row.ratio
    ]
    if not ends:
        advice = "More pairs give narrower intervals"
        return advice, repeat(command, names, comparison.base.processes)
    words = [word for word in command if not word.startswith(("--margin=", "--pairs="))]
    words += ["--margin", str(math.ceil(100 * math.expm1(max(ends))))]
    advice = "These cases are too noisy for this margin, but not for a wider one"
    return advice, repeat(words, names)
