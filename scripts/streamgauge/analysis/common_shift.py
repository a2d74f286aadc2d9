"""Detects that all cases moved together, and collects the evidence about the machine."""

import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.results.model import Result

_MIN_CASES = 3
_MIN_SHARE = 0.8  # This fraction of the cases must move in one direction.
_FLOOR = "floor/"  # These cases do not use the device.

# An observation, and whether it shows that the machine changed in the direction of the shift.
_Evidence = tuple[str, bool]


@dataclass(frozen=True, slots=True)
class CommonShift:
    """A change that nearly all cases share."""

    ratio: float  # The median over the cases of new divided by base.
    moved: int
    cases: int
    evidence: tuple[str, ...]  # Each is a clause, such as "the load went from 0.5 to 14 on 4 CPUs".
    machine_changed: bool  # Whether any of the evidence could explain the shift.

    def explains(self, ratio: float) -> bool:
        """Whether the machine could account for the ratio of one case's times.

        Cases differ in how much they suffer, so up to twice the common shift is accepted.
        """
        return self.machine_changed and 0 < math.log(ratio) / math.log(self.ratio) <= 2

    def __str__(self) -> str:
        count = "all" if self.moved == self.cases else f"{self.moved} of"
        cause = (
            "the machine may be the cause"
            if self.machine_changed
            else "the results show no change in the machine that explains it"
        )
        evidence = f": {'; '.join(self.evidence)}" if self.evidence else ""
        moved = f"{count} {self.cases} cases moved together by about {self.ratio - 1:+.0%}"
        return f"{moved}, and {cause}{evidence}"


def common_shift(
    ratios: Mapping[str, float], base: Sequence[Result], new: Sequence[Result], margin: float
) -> CommonShift | None:
    """Returns the shift if the median case moved by more than `margin`, and nearly all followed.

    `ratios` maps each case's name to its new time divided by its base time. Only the contexts of
    `base` and `new` are read, so they may be reduced results.
    """
    logs = {name: math.log(ratio) for name, ratio in ratios.items() if 0 < ratio < math.inf}
    if len(logs) < _MIN_CASES:
        return None
    shift = statistics.median(logs.values())
    if abs(shift) <= math.log1p(margin):
        return None
    moved = sum(each / shift > 0.5 for each in logs.values())
    if moved < _MIN_SHARE * len(logs):
        return None
    found = [
        *_load(base, new, shift),
        *_clocks(base, new, shift),
        *_gpu_state(base, new, shift),
        *_floor([each for name, each in logs.items() if name.startswith(_FLOOR)], shift),
    ]
    evidence = tuple(text for text, _ in found)
    return CommonShift(math.exp(shift), moved, len(logs), evidence, any(yes for _, yes in found))


def _load(base: Sequence[Result], new: Sequence[Result], shift: float) -> Iterator[_Evidence]:
    """A load counts if it exceeds the CPUs on the slower side and is twice that of the other."""
    before, after = (_median(run.context.load for run in side) for side in (base, new))
    cpus = _median(run.context.num_cpus for run in (new if shift > 0 else base))
    slow, fast = (after, before) if shift > 0 else (before, after)
    if slow is None:
        return
    change = f"was {slow:.3g}" if fast in (None, slow) else f"went from {before:.3g} to {after:.3g}"
    text = f"the load {change}" + (f" on {cpus:g} CPUs" if cpus else "")
    yield text, cpus is not None and fast is not None and slow > max(cpus, 2 * fast)


def _clocks(base: Sequence[Result], new: Sequence[Result], shift: float) -> Iterator[_Evidence]:
    """A clock is read once at the start, often while it idles, so it never counts as a cause."""
    for name in ("CPU", "GPU", "GPU memory"):
        before, after = (_median(r.context.clocks_mhz.get(name) for r in s) for s in (base, new))
        if before and after and abs(math.log(after / before)) > abs(shift) / 4:
            yield f"the {name} clock went from {before:.0f} to {after:.0f} MHz", False


def _gpu_state(base: Sequence[Result], new: Sequence[Result], shift: float) -> Iterator[_Evidence]:
    slow, fast = (new, base) if shift > 0 else (base, new)
    for problem in sorted(_gpu_problems(slow) - _gpu_problems(fast)):
        yield f"{problem} only during the slower measurements", True


def _gpu_problems(runs: Sequence[Result]) -> set[str]:
    contexts = [context for run in runs for context in run.contexts]
    found = {f"the GPU was throttled ({r})" for c in contexts for r in c.throttle_reasons}
    if any(context.gpu_has_other_processes for context in contexts):
        found.add("other processes used the GPU")
    return found


def _floor(logs: Sequence[float], shift: float) -> Iterator[_Evidence]:
    if logs:
        floor = statistics.median(logs)
        text = f"the {_FLOOR} cases, which do not use the device, moved by {math.expm1(floor):+.0%}"
        yield text, floor / shift > 0.5


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None
