"""Judges the times of a run against a reference.

The reference is the user's baseline, or else the built-in run for the same GPU model, or else the
published measurements of other NVIDIA GPUs. The weaker it is, the larger a slowdown must be.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from streamgauge.analysis.common_shift import CommonShift
from streamgauge.analysis.compare.comparison import Row
from streamgauge.analysis.compare.stored import compare
from streamgauge.analysis.report.key_costs import KEY_CASES, KEY_COSTS
from streamgauge.analysis.statistics.summary import Summary, summarize, times
from streamgauge.results.model import Result

# A case is slower if the ratio of its time to the reference exceeds the limit that applies.
BASELINE_LIMIT = 1.2  # A confidence interval must confirm the slowdown.
SINGLE_PROCESS_LIMIT = 2.0  # A baseline, if either side has too few processes for an interval.
OTHER_MACHINE_LIMIT = 3.0  # A built-in run or a published value. The CPU alone can cause 2x.
IMPLAUSIBLE_RATIO = 0.1  # A case that is this fast has probably not done its work.
_MIN_SAMPLES_OUTSIDE_CORE = 4  # A default run takes at least this many, but a quick one does not.

ReferenceKind = Literal["baseline", "built_in", "published", "none"]
# "unconfirmed" is over the limit without proof. "noisy" is under the limit, but could be over it.
Verdict = Literal["slower", "unconfirmed", "noisy", "too fast", "within"]


@dataclass(frozen=True, slots=True)
class Cost:
    """The median time of one case, and the reference value that it is held against."""

    case: str
    time_ns: float
    reference_ns: float  # For a published range, this is its upper end.
    limit: float  # The smallest ratio that could have been reported as a slowdown.
    verdict: Verdict

    @property
    def ratio(self) -> float:
        return self.time_ns / self.reference_ns


@dataclass(frozen=True, slots=True)
class Speed:
    kind: ReferenceKind
    runs: Sequence[Result] = ()  # Those of the baseline that match, or the built-in run.
    costs: Mapping[str, Cost] = field(default_factory=dict)  # The largest ratio comes first.
    # The cases that should have been compared but were not, with the reason.
    not_compared: Mapping[str, str] = field(default_factory=dict)
    common_shift: CommonShift | None = None
    is_own_reference: bool = False  # The run is compared with itself, which shows nothing.

    def having(self, verdict: Verdict) -> list[Cost]:
        return [cost for cost in self.costs.values() if cost.verdict == verdict]


def judge_speed(result: Result, baseline: Sequence[Result], built_in: Result | None) -> Speed:
    """`baseline` may hold runs of several devices. `built_in` is the run for this GPU model."""
    if baseline:
        runs = _matching_runs(result, baseline)
        return _against_runs(result, runs, "baseline") if runs else Speed("baseline")
    if result.context.backend != "cuda":
        return Speed("none")
    if built_in and built_in.cases != result.cases:
        speed = _against_runs(result, [built_in], "built_in")
    else:
        speed = replace(_against_published(result), is_own_reference=built_in is not None)
    return speed if speed.costs or speed.not_compared else Speed("none")  # A user's own cases.


def _matching_runs(result: Result, baseline: Sequence[Result]) -> list[Result]:
    """Chooses the runs of one device of the same back end: the same model and index if possible."""
    own = result.context

    def likeness(run: Result) -> tuple[bool, bool]:
        return run.context.device_name == own.device_name, run.context.device == own.device

    runs = [run for run in baseline if run.context.backend == own.backend]
    best = max(runs, key=likeness, default=None)
    return [run for run in runs if best and run.context.device == best.context.device]


def _against_runs(result: Result, runs: Sequence[Result], kind: ReferenceKind) -> Speed:
    is_baseline = kind == "baseline"
    limit = BASELINE_LIMIT if is_baseline else OTHER_MACHINE_LIMIT
    comparison = compare(runs, [result], margin=limit - 1)
    own, costs, not_compared = times(result), [], {}
    has_core = any(case.core for case in result.cases.values())
    for row in comparison.rows:
        if not is_baseline and row.name.startswith("floor/"):
            continue  # These cases measure only the CPU, which may be of any model.
        cases = (run.cases[row.name] for run in runs if row.name in run.cases)
        reference = summarize(sample.real_ns for case in cases for sample in case.samples)
        if not (row.compared and reference):
            if why := _why_not_compared(row, is_baseline=is_baseline):
                not_compared[row.name] = why
        elif reference.median > 0 and own[row.name].over(reference) < math.inf:
            cost = _judged(row, own[row.name], reference, limit)
            if has_core and not result.cases[row.name].core:
                cost = _judged_strictly(cost, row, own[row.name], reference)
            costs.append(cost)
        else:
            not_compared[row.name] = "the reference time is zero"
    is_own_reference = all(run.cases == result.cases for run in runs)
    return Speed(
        kind, runs, _ranked(costs), not_compared, comparison.common_shift, is_own_reference
    )


def _why_not_compared(row: Row, *, is_baseline: bool) -> str:
    """Returns nothing for a gap that is to be expected, such as a case that was filtered out."""
    is_key = row.name in KEY_CASES
    if row.reason in ("skipped in new", "not comparable") and (is_key or is_baseline):
        return row.detail or "it was skipped"
    if row.new is not None and is_key:
        return "the reference has no time for it"
    return ""


def _judged(row: Row, time: Summary, reference: Summary, limit: float) -> Cost:
    """A report shows medians, so a verdict must agree with their ratio as well as with the row."""
    ratio, wide = time.over(reference), max(limit, SINGLE_PROCESS_LIMIT)
    has_interval = row.reason != "too few processes"
    if has_interval:
        is_confirmed = row.verdict == "slower" or time.low > wide * reference.high
        is_bounded = row.reason != "slow tail" and (row.high or math.inf) <= limit
    else:
        is_confirmed, is_bounded = ratio > wide, time.high <= wide * reference.high
    verdict: Verdict
    if ratio > limit:
        verdict = "slower" if is_confirmed else "unconfirmed"
    else:
        verdict = "too fast" if ratio < IMPLAUSIBLE_RATIO else "within" if is_bounded else "noisy"
    return Cost(row.name, time.median, reference.median, limit if has_interval else wide, verdict)


def _judged_strictly(cost: Cost, row: Row, time: Summary, reference: Summary) -> Cost:
    """The cases outside the core are many and have few samples, so some look slower by chance."""
    is_far = (row.low or 0) > cost.limit or time.low > SINGLE_PROCESS_LIMIT * reference.high
    is_confirmed = is_far and min(time.count, reference.count) >= _MIN_SAMPLES_OUTSIDE_CORE
    is_doubtful = cost.verdict == "slower" and not is_confirmed
    return replace(cost, verdict="unconfirmed") if is_doubtful else cost


def _against_published(result: Result) -> Speed:
    own, costs, not_compared = times(result), [], {}
    for key in KEY_COSTS:
        if key.published_ns and (time := own.get(key.case)):
            verdict = _within_range(time, *key.published_ns)
            highest = key.published_ns[1]
            costs.append(Cost(key.case, time.median, highest, OTHER_MACHINE_LIMIT, verdict))
        elif key.case in result.cases and (skip := result.cases[key.case].skip):
            not_compared[key.case] = skip
    return Speed("published", costs=_ranked(costs), not_compared=not_compared)


def _within_range(time: Summary, lowest: float, highest: float) -> Verdict:
    if time.median / highest > OTHER_MACHINE_LIMIT:
        return "slower"
    if time.median / lowest < IMPLAUSIBLE_RATIO:
        return "too fast"
    return "noisy" if time.high / highest > OTHER_MACHINE_LIMIT else "within"


def _ranked(costs: Sequence[Cost]) -> dict[str, Cost]:
    return {cost.case: cost for cost in sorted(costs, key=lambda cost: -cost.ratio)}
