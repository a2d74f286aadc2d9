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
from streamgauge.analysis.report.key_costs import KEY_COSTS
from streamgauge.analysis.statistics.summary import summarize, times
from streamgauge.results.model import Result

# A case is slower if the ratio of its time to the reference exceeds the limit that applies.
BASELINE_LIMIT = 1.2  # A confidence interval must confirm the slowdown.
SINGLE_PROCESS_LIMIT = 2.0  # A baseline, if either side has too few processes for an interval.
OTHER_MACHINE_LIMIT = 3.0  # A built-in run or a published value. The CPU alone can cause 2x.

ReferenceKind = Literal["baseline", "built_in", "published", "none"]
# "unconfirmed" is over the limit without proof. "noisy" is under the limit, but could be over it.
Verdict = Literal["slower", "unconfirmed", "noisy", "within"]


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
    runs: Sequence[Result] = ()  # The reference, unless it is "published" or "none".
    costs: Mapping[str, Cost] = field(default_factory=dict)  # The largest ratio comes first.
    # The cases that the baseline and the run both list but that were not compared, with the reason.
    not_compared: Mapping[str, str] = field(default_factory=dict)
    common_shift: CommonShift | None = None
    is_own_reference: bool = False  # The run is compared with itself, which shows nothing.

    def having(self, verdict: Verdict) -> list[Cost]:
        return [cost for cost in self.costs.values() if cost.verdict == verdict]


def judge_speed(result: Result, baseline: Sequence[Result], built_in: Result | None) -> Speed:
    """`baseline` may hold runs of several devices. `built_in` is the run for this GPU model."""
    if baseline:
        runs = _matching_runs(result, baseline)
        return _against_runs(result, runs, "baseline") if runs else Speed("none")
    if result.context.backend != "cuda":
        return Speed("none")
    if built_in and built_in.cases != result.cases:
        speed = _against_runs(result, [built_in], "built_in")
    else:
        speed = replace(_against_published(result), is_own_reference=built_in is not None)
    return speed if speed.costs else Speed("none")  # It covers none of a user's own cases.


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
    for row in comparison.rows:
        if not is_baseline and row.name.startswith("floor/"):
            continue  # These cases measure only the CPU, which may be of any model.
        cases = (run.cases[row.name] for run in runs if row.name in run.cases)
        reference = summarize(sample.real_ns for case in cases for sample in case.samples)
        if not (row.compared and reference):
            if is_baseline and row.reason in ("skipped in new", "not comparable"):
                not_compared[row.name] = row.detail
        elif reference.median > 0 and own[row.name].median / reference.median < math.inf:
            costs.append(_judged(row, own[row.name].median, reference.median, limit))
        elif own[row.name].median > 0:
            not_compared[row.name] = "the reference time is zero"
    is_own_reference = all(run.cases == result.cases for run in runs)
    return Speed(
        kind, runs, _ranked(costs), not_compared, comparison.common_shift, is_own_reference
    )


def _judged(row: Row, time_ns: float, reference_ns: float, limit: float) -> Cost:
    """A report shows medians, so a verdict must agree with their ratio as well as with the row."""
    ratio = time_ns / reference_ns
    verdict: Verdict
    if row.reason == "too few processes":
        wider = max(limit, SINGLE_PROCESS_LIMIT)
        verdict = "slower" if ratio > wider else "unconfirmed" if ratio > limit else "within"
        return Cost(row.name, time_ns, reference_ns, wider, verdict)
    if ratio > limit:
        verdict = "slower" if row.verdict == "slower" else "unconfirmed"
    else:
        is_bounded = row.reason != "slow tail" and (row.high or math.inf) <= limit
        verdict = "within" if is_bounded else "noisy"
    return Cost(row.name, time_ns, reference_ns, limit, verdict)


def _against_published(result: Result) -> Speed:
    own, costs = times(result), []
    for key in KEY_COSTS:
        if key.published_ns and (time := own.get(key.case)):
            highest = key.published_ns[1]
            verdict: Verdict = "slower" if time.median / highest > OTHER_MACHINE_LIMIT else "within"
            costs.append(Cost(key.case, time.median, highest, OTHER_MACHINE_LIMIT, verdict))
    return Speed("published", costs=_ranked(costs))


def _ranked(costs: Sequence[Cost]) -> dict[str, Cost]:
    return {cost.case: cost for cost in sorted(costs, key=lambda cost: -cost.ratio)}
