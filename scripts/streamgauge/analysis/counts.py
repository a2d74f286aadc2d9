"""Judges the exact counts that `trace --save` writes, for `compare` and `track`.

Steps can differ from each other, for example if every tenth one logs a value. Two traces may also
cover different steps, so an average could rise although the program is the same.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from streamgauge.results.model import Count, Result

Verdict = Literal["worse", "better", "same", "inconclusive"]
Counts = Mapping[str, Count]  # By the name of the case.


@dataclass(frozen=True, slots=True)
class CountChange:
    name: str
    verdict: Verdict
    before: Count
    after: Count | None
    doubt: str = ""  # Why the verdict is inconclusive.

    @property
    def compared(self) -> bool:
        return self.after is not None and self.after.per == self.before.per

    def __str__(self) -> str:
        if self.doubt:
            return self.doubt
        way = "rose" if self.verdict == "worse" else "went"
        return f"{self.name} {way} from {self.before} to {self.after} per {self.before.per}"


def pooled(runs: Iterable[Result]) -> dict[str, Count]:
    """Joins the steps of the whole traces. If their units differ, the last one applies."""
    found: dict[str, Count] = {}
    whole = (run for run in runs if not run.context.incomplete)
    for name, count in (each for run in whole for each in run.counts.items()):
        earlier = found[name].each if name in found and found[name].per == count.per else ()
        found[name] = Count(earlier + count.each, count.per)
    return found


def changes(base: Counts, new: Counts) -> tuple[CountChange, ...]:
    return tuple(_change(name, before, new.get(name)) for name, before in base.items())


def having(found: Iterable[CountChange], verdict: Verdict) -> list[str]:
    """Describes the changes with one verdict. A doubt that several share is given once."""
    return list(dict.fromkeys(str(each) for each in found if each.verdict == verdict))


def _change(name: str, before: Count, after: Count | None) -> CountChange:
    if not after:
        doubt = f"{name} is no longer counted"
    elif before.per != after.per:
        doubt = f"the calls were counted per {before.per}, and now per {after.per}"
    elif _rose(before.each, after.each):
        return CountChange(name, "worse", before, after)
    elif not _covers(before.each, after.each):
        doubt = f"{name} is higher in only some steps"
    else:
        verdict: Verdict = "better" if _rose(after.each, before.each) else "same"
        return CountChange(name, verdict, before, after)
    return CountChange(name, "inconclusive", before, after, doubt)


def _rose(before: Sequence[int], after: Sequence[int]) -> bool:
    """Either every step makes more calls, or two or more of the same number of steps do."""
    rises = _rises(before, after)
    if rises and min(rises) >= 0 and sum(map(bool, rises)) >= 2:
        return True
    return min(after) > min(before) and not set(after) <= set(before)


def _covers(before: Sequence[int], after: Sequence[int]) -> bool:
    """Whether every extra call in `after` has a precedent, in size and in frequency."""
    if rises := _rises(before, after):
        return max(rises) <= 0
    least = min(before)
    old, now = ([n for n in steps if n > least] for steps in (before, after))
    return set(now) <= set(old) and sum(now) <= sum(old) * math.ceil(len(after) / len(before))


def _rises(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """Pairs the steps by their rank. It is empty if the numbers of steps differ."""
    if len(before) != len(after):
        return []
    return [now - old for old, now in zip(sorted(before), sorted(after), strict=True)]
