"""What changed between two sides other than their times: the machine, and the rules' outcomes."""

from collections.abc import Iterable, Sequence

from streamgauge.analysis.compare.comparison import Difference, RuleChange
from streamgauge.errors import StreamgaugeError
from streamgauge.results.model import Check, Result

_NEVER_MIXED = ("device", "device_name", "driver_version", "cuda_driver")
# These differ between any two runs, or describe the file and not the machine.
_INCIDENTAL = {
    *("date", "executable", "mhz_per_cpu", "gpu_sm_clock_mhz", "gpu_memory_clock_mhz"),
    *("json_schema_version", "streamgauge_format", "repetition", "commit_date", "slurm_task"),
}
_BEST_FIRST = ("skip", "observed", "pass", "inconclusive", "fail")


def differences(base: Sequence[Result], new: Sequence[Result]) -> tuple[Difference, ...]:
    old, now = _facts(base), _facts(new)
    return tuple(
        Difference(key, _listed(old.get(key)), _listed(now.get(key)))
        for key in old | now
        if old.get(key, {}).keys() != now.get(key, {}).keys()
    )


def check_one_machine(label: str, runs: Sequence[Result]) -> list[str]:
    """Refuse a side that mixes devices or drivers; warn of whatever else it mixes."""
    mixed = {key: values for key, values in _facts(runs).items() if len(values) > 1}
    for key in _NEVER_MIXED:
        if key in mixed:
            (one, here), (other, there), *_ = mixed[key].items()
            raise StreamgaugeError(
                f"{label} mixes results: {key} is {one} in {here} and {other} in {there}; "
                "name one file, or keep each device and driver in a folder of its own"
            )
    return [f"the runs in {label} differ in {', '.join(mixed)}"] if mixed else []


def rule_changes(base: Sequence[Result], new: Sequence[Result]) -> tuple[RuleChange, ...]:
    """A side without any checks did not run them; then only a failure in `new` is news."""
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


def _facts(runs: Sequence[Result]) -> dict[str, dict[str, str]]:
    """For each key, its values and the first source of each."""
    facts: dict[str, dict[str, str]] = {}
    for run in runs:
        for key, value in run.context.items():
            if key not in _INCIDENTAL and isinstance(value, str | int | float):
                if key == "dirty" and run.context.text(key):
                    text = str(run.context.dirty).lower()
                else:
                    text = str(value).lower() if isinstance(value, bool) else str(value)
                facts.setdefault(key, {}).setdefault(text, run.source)
    return facts


def _listed(values: dict[str, str] | None) -> str | None:
    return None if values is None else ", ".join(values)


def worst_outcomes(runs: Iterable[Sequence[Check]]) -> dict[str, Check]:
    """Each rule's worst outcome in any of the runs."""
    checks = (check for run in runs for check in run)
    return {check.id: check for check in sorted(checks, key=lambda c: _BEST_FIRST.index(c.status))}
