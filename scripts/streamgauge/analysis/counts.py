"""Judges the exact counts that `trace --save` writes, for `compare` and `track`.

Steps can differ from each other, for example if every tenth one logs a value. Two traces may also
cover different steps, so an average could rise although the program is the same.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean, median_high
from typing import Literal

from streamgauge.results.model import Count, Result

Verdict = Literal["worse", "better", "same", "inconclusive"]
Counts = Mapping[str, Count]  # By the name of the case.


@dataclass(frozen=True, slots=True)
class CountChange:
    name: str
    verdict: Verdict
    before: Count | None
    after: Count | None
    doubt: str = ""  # Why the verdict is inconclusive.

    @property
    def per(self) -> str:
        return next(count.per for count in (self.before, self.after) if count)

    @property
    def compared(self) -> bool:
        return bool(self.before and self.after and self.after.per == self.before.per)

    def __str__(self) -> str:
        if self.doubt:
            return self.doubt
        way = "rose" if self.verdict == "worse" else "went"
        return f"{self.name} {way} from {self.before} to {self.after} per {self.per}"


def pooled(runs: Iterable[Result]) -> dict[str, Count]:
    """Combines the whole traces, which may be ranks of one job or repetitions of it."""
    found: dict[str, list[Count]] = {}
    whole = (run for run in runs if not run.context.incomplete)
    for name, count in (each for run in whole for each in run.counts.items()):
        found.setdefault(name, []).append(count)
    return {name: _combined(counts) for name, counts in found.items()}


def _combined(counts: Sequence[Count]) -> Count:
    """Averages traces of equal length, so that one unusual step on every rank stays one step.

    If the units differ, the last one applies.
    """
    per = counts[-1].per
    traces = [count.each for count in counts if count.per == per]
    if len(traces) > 1 and len(set(map(len, traces))) == 1:
        return Count(tuple(map(mean, zip(*map(sorted, traces), strict=True))), per)
    return Count(tuple(calls for trace in traces for calls in trace), per)


def changes(base: Counts, new: Counts) -> tuple[CountChange, ...]:
    """A count that only `new` has could hide a rise, unless it is zero or `base` has no counts."""
    names = [*base, *(name for name in new if base and name not in base and any(new[name].each))]
    return tuple(_change(name, base.get(name), new.get(name)) for name in names)


def having(found: Iterable[CountChange], verdict: Verdict) -> list[str]:
    """Describes the changes with one verdict. A doubt that several share is given once."""
    return list(dict.fromkeys(str(each) for each in found if each.verdict == verdict))


def _change(name: str, before: Count | None, after: Count | None) -> CountChange:
    if not (before and after):
        doubt = f"{name} {'is no longer counted' if before else 'was not counted before'}"
    elif before.per != after.per:
        doubt = f"the calls were counted per {before.per}, and now per {after.per}"
    elif _rose(before.each, after.each):
        return CountChange(name, "worse", before, after)
    elif not _covers(before.each, after.each):
        doubt = f"{name} is higher, but possibly only in unusual steps"
        if len(before.each) != len(after.each):
            doubt += f", and the traces have {len(before.each)} and {len(after.each)} steps"
    else:
        verdict: Verdict = "better" if _rose(after.each, before.each) else "same"
        return CountChange(name, verdict, before, after)
    return CountChange(name, "inconclusive", before, after, doubt)


def _rose(before: Sequence[float], after: Sequence[float]) -> bool:
    """Either every step makes more calls, or two or more of the same number of steps do."""
    rises = _rises(before, after)
    if rises and min(rises) >= 0 and sum(map(bool, rises)) >= 2:
        return True
    # A few steps that all have more calls could be the base's own unusual steps.
    usual = median_high(before)
    outlasts = min(after) > usual and len(after) > sum(calls > usual for calls in before)
    return outlasts or (min(after) > min(before) and not set(after) <= set(before))


def _covers(before: Sequence[float], after: Sequence[float]) -> bool:
    """Whether every extra call in `after` has a precedent, in size and in frequency."""
    if rises := _rises(before, after):
        return max(rises) <= 0
    if min(after) > (least := min(before)):
        return False
    old, now = ([n for n in steps if n > least] for steps in (before, after))
    return set(now) <= set(old) and sum(now) <= sum(old) * math.ceil(len(after) / len(before))


def _rises(before: Sequence[float], after: Sequence[float]) -> list[float]:
    """Pairs the steps by their rank. It is empty if the numbers of steps differ."""
    if len(before) != len(after):
        return []
    return [now - old for old, now in zip(sorted(before), sorted(after), strict=True)]
