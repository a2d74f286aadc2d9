"""Finds how two sides differ apart from their times: in the context and in rule outcomes."""

from collections.abc import Iterable, Sequence

from streamgauge.analysis.compare.comparison import Difference, RuleChange
from streamgauge.errors import StreamgaugeError
from streamgauge.results.model import Check, Result

_MUST_MATCH = ("device", "device_name", "driver_version", "cuda_driver")
# These keys differ between any two runs, or describe the file instead of the machine.
_IGNORED = {
    *("date", "executable", "mhz_per_cpu", "gpu_sm_clock_mhz", "gpu_memory_clock_mhz"),
    *("json_schema_version", "streamgauge_format", "repetition", "commit_date", "slurm_task"),
}
_BEST_FIRST = ("skip", "observed", "pass", "inconclusive", "fail")


def differences(base: Sequence[Result], new: Sequence[Result]) -> tuple[Difference, ...]:
    old, now = _context_values(base), _context_values(new)
    return tuple(
        Difference(key, _listed(old.get(key)), _listed(now.get(key)))
        for key in old | now
        if old.get(key, {}).keys() != now.get(key, {}).keys()
    )


def check_one_machine(label: str, runs: Sequence[Result]) -> list[str]:
    """Rejects a side that mixes devices or drivers. Returns a warning for other differences."""
    mixed = {key: values for key, values in _context_values(runs).items() if len(values) > 1}
    for key in _MUST_MATCH:
        if key in mixed:
            (one, here), (other, there), *_ = mixed[key].items()
            raise StreamgaugeError(
                f"{label} mixes results: {key} is {one} in {here} and {other} in {there}; "
                "pass a single file, or use a separate folder for each device and driver"
            )
    return [f"the runs in {label} differ in {', '.join(mixed)}"] if mixed else []


def rule_changes(base: Sequence[Result], new: Sequence[Result]) -> tuple[RuleChange, ...]:
    """If either side did not run the rules at all, only the failures in `new` are reported."""
    old, now = (worst_outcomes(run.checks for run in side) for side in (base, new))
    changes = (
        RuleChange(
            rule,
            old[rule].status if rule in old else None,
            now[rule].status if rule in now else None,
            now[rule].detail if rule in now else "",
        )
        for rule in old | now
    )
    return tuple(c for c in changes if c.base != c.new and ((old and now) or c.new == "fail"))


def _context_values(runs: Sequence[Result]) -> dict[str, dict[str, str]]:
    """Maps each context key to its values, and each value to the first file that has it."""
    values: dict[str, dict[str, str]] = {}
    for run in runs:
        for key, text in run.context.scalars.items():
            if key not in _IGNORED:
                values.setdefault(key, {}).setdefault(text, run.source)
    return values


def _listed(values: dict[str, str] | None) -> str | None:
    return None if values is None else ", ".join(values)


def worst_outcomes(runs: Iterable[Sequence[Check]]) -> dict[str, Check]:
    """Returns each rule's worst outcome in any of the runs."""
    checks = (check for run in runs for check in run)
    return {check.id: check for check in sorted(checks, key=lambda c: _BEST_FIRST.index(c.status))}
