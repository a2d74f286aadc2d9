"""Decides whether a run shows a problem, shows none, or cannot tell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from streamgauge.analysis.report.key_costs import KEY_CASES
from streamgauge.analysis.report.speed import Cost, Speed, Verdict
from streamgauge.results.model import Result

Outcome = Literal["problem", "no problem", "cannot tell"]
Problem = Literal["incomplete", "rule_failed", "case_failed", "slower_than_baseline"]
Doubt = Literal[
    "distorted",
    "unfit_baseline",
    "unconfirmed_slowdown",
    "rule_inconclusive",
    "not_compared",
    "too_fast",
    "too_noisy",
]
Kind = Problem | Doubt
KINDS: tuple[Kind, ...] = (*get_args(Problem), *get_args(Doubt))  # The most urgent comes first.

_VERDICTS: dict[Verdict, Kind] = {
    "slower": "slower_than_baseline",
    "unconfirmed": "unconfirmed_slowdown",
    "too fast": "too_fast",
    "noisy": "too_noisy",
}


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    name: str  # A case, a rule or a context key.
    detail: str = ""
    cost: Cost | None = None

    @property
    def is_problem(self) -> bool:
        return self.kind in get_args(Problem)


@dataclass(frozen=True, slots=True)
class Health:
    outcome: Outcome
    speed: Speed
    findings: Sequence[Finding]

    def of_kind(self, kind: Kind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == kind]

    @property
    def passes_gate(self) -> bool:
        """A gate also fails if it lacks a key cost or all cases, as it could miss any slowdown."""
        is_covered = bool(self.speed.costs) and not KEY_CASES & self.speed.not_compared.keys()
        return self.outcome != "problem" and is_covered


def assess(result: Result, speed: Speed) -> Health:
    findings = [*_failures(result), *_distortions(result), *_baseline_faults(result, speed)]
    for verdict, kind in _VERDICTS.items():
        findings += [Finding(kind, cost.case, cost=cost) for cost in speed.having(verdict)]
    findings += [Finding("not_compared", name, why) for name, why in speed.not_compared.items()]
    findings.sort(key=lambda finding: KINDS.index(finding.kind))
    return Health(_outcome(findings, speed), speed, findings)


def _outcome(findings: Sequence[Finding], speed: Speed) -> Outcome:
    if any(finding.is_problem for finding in findings):
        return "problem"
    # Among hundreds of cases, some are always erratic. Only the key costs must all be decided.
    required = KEY_CASES & speed.costs.keys() or speed.costs.keys()
    in_doubt = any(f.kind not in ("too_noisy", "too_fast") or f.name in required for f in findings)
    return "cannot tell" if in_doubt or speed.is_own_reference or not speed.costs else "no problem"


def _failures(result: Result) -> Iterator[Finding]:
    if reason := result.context.incomplete:
        yield Finding("incomplete", "incomplete", f"The run is incomplete: {reason}")
    if reason := result.context.checks_error:
        yield Finding("incomplete", "checks_error", f"The checks could not run: {reason}")
    for warning in result.warnings:
        if warning.kind == "truncated":
            yield Finding("incomplete", "truncated", warning.text)
    for check in result.checks:
        if check.status == "fail":
            yield Finding("rule_failed", check.id, check.description)
        elif check.status == "inconclusive":
            yield Finding("rule_inconclusive", check.id, check.description)
    for case in result.cases.values():
        if case.errors:
            yield Finding("case_failed", case.name, case.errors[0])


def _baseline_faults(result: Result, speed: Speed) -> Iterator[Finding]:
    """A baseline that is too slow would clear a slow machine."""
    found: dict[str, str] = {}
    for run in speed.runs if speed.kind == "baseline" and not speed.is_own_reference else ():
        found |= {each.name: f"In the baseline: {each.detail}" for each in _distortions(run)}
        if (model := run.context.device_name) != result.context.device_name and model:
            found["device_name"] = f"The baseline is from another model of device: {model}."
    return (Finding("unfit_baseline", name, detail) for name, detail in found.items())


def _distortions(result: Result) -> Iterator[Finding]:
    """Each process records the GPU's state when it starts. Any of them may have seen a problem."""
    contexts = result.contexts
    if reasons := dict.fromkeys(reason for each in contexts for reason in each.throttle_reasons):
        detail = f"The GPU was throttled ({', '.join(reasons)}). Check its cooling and power limit."
        yield Finding("distorted", "gpu_throttle_reasons", detail)
    if any(each.gpu_has_other_processes for each in contexts):
        detail = "Other processes were using the GPU. Stop them, and measure again."
        yield Finding("distorted", "gpu_other_processes", detail)
    if result.context.launch_blocking:
        detail = "CUDA_LAUNCH_BLOCKING=1 made every launch wait for its kernel. Unset it."
        yield Finding("distorted", "CUDA_LAUNCH_BLOCKING", detail)
    if result.context.debug_build:
        detail = "This is a Debug build, which is slow. Measure a Release build."
        yield Finding("distorted", "build_type", detail)
