"""The devices of a fleet, and the facts about their configuration."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from streamgauge.analysis.statistics.reduced import (
    MetricKey,
    Quartiles,
    ReducedResult,
    median_times,
    setup,
)
from streamgauge.results.context import Context

NOT_RECORDED = "not recorded"

# These context keys differ from run to run, so they could separate two groups only by chance.
_INCIDENTAL_KEYS = (
    *("date", "commit_date", "host_name", "gpu_uuid", "slurm_task", "executable"),
    *("mhz_per_cpu", "gpu_sm_clock_mhz", "gpu_memory_clock_mhz", "incomplete", "checks_error"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """One device of one node, with all of its runs."""

    node: str
    device: str
    gpu_uuid: str | None
    runs: Sequence[ReducedResult]
    times: Mapping[MetricKey, float]
    facts: Mapping[str, str]  # The context values that could explain a difference in speed.

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.node, self.device, (self.gpu_uuid or "")[:12])))

    def fact(self, key: str) -> str:
        return self.facts.get(key, NOT_RECORDED)

    def quartiles(self, key: MetricKey) -> list[Quartiles]:
        return [run.quartiles[key] for run in self.runs if key in run.quartiles]

    def standard_error(self, key: MetricKey) -> float:
        errors = [each.standard_error for each in self.quartiles(key)]
        return math.hypot(*errors) / len(errors) if errors else 0


def by_model(runs: Sequence[ReducedResult]) -> dict[str, list[Member]]:
    """Groups the devices by back end and GPU model, and names each group.

    The CPU is not part of the model, because it may be the cause of a difference.
    """
    models: dict[tuple[str, str], dict[tuple[str, str], list[ReducedResult]]] = {}
    for run in runs:
        context = run.context
        model = context.backend, "" if context.on_cpu else context.device_name
        # Under Slurm, every task sees its GPU as cuda:0, so only the UUID identifies the GPU.
        place = context.host_name or run.source, context.gpu_uuid or context.device
        models.setdefault(model, {}).setdefault(place, []).append(run)
    groups = {}
    for model, places in sorted(models.items()):
        machines = {run.context.hardware for own in places.values() for run in own}
        mixed = f"{' '.join(model).strip() or 'machines'} with {len(machines)} CPU models"
        groups[mixed if len(machines) > 1 else machines.pop()] = [
            _member(node, own) for (node, _), own in sorted(places.items())
        ]
    return groups


def fact_groups(members: Sequence[Member]) -> Iterator[list[bool]]:
    """Yields, for each value of each fact that varies, which members have that value."""
    for key in _varying_keys(members):
        values = [member.fact(key) for member in members]
        for value in sorted(set(values)):
            yield [each == value for each in values]


def separating_facts(one: Sequence[Member], other: Sequence[Member]) -> list[str]:
    """Returns the keys for which the two sides have no value in common."""
    return [
        key
        for key in _varying_keys([*one, *other])
        if {each.fact(key) for each in one}.isdisjoint(each.fact(key) for each in other)
    ]


def setup_differences(members: Sequence[Member]) -> dict[Member, dict[str, tuple[str, str]]]:
    """Returns the settings in which each member differs from more than half of its group."""
    setups = {member: setup(member.runs) for member in members}
    uses = Counter(fact for facts in setups.values() for fact in facts.items())
    usual = {key: value for (key, value), count in uses.items() if 2 * count > len(members)}
    return {
        member: {k: (v, usual[k]) for k, v in facts.items() if usual.get(k, v) != v}
        for member, facts in setups.items()
    }


def _varying_keys(members: Sequence[Member]) -> list[str]:
    """Omits a key that has a different value on nearly every member. It would explain anything."""
    keys = sorted({key for member in members for key in member.facts})
    most = max(2, len(members) // 2)
    return [key for key in keys if 1 < len({member.fact(key) for member in members}) <= most]


def _member(node: str, runs: Sequence[ReducedResult]) -> Member:
    values: dict[str, set[str]] = {}
    for run in runs:
        for key, value in _facts(run.context).items():
            values.setdefault(key, set()).add(value)
    facts = {key: " and ".join(sorted(found)) for key, found in values.items()}
    context = runs[0].context
    return Member(node, context.device, context.gpu_uuid or None, runs, median_times(runs), facts)


def _facts(context: Context) -> dict[str, str]:
    facts = {key: value for key, value in context.scalars.items() if key not in _INCIDENTAL_KEYS}
    if "gpu_throttle_reasons" in facts:
        facts["gpu_throttle_reasons"] = ", ".join(context.throttle_reasons) or "none"
    if context.cache_sizes and not context.cpu_model:
        facts["caches"] = "/".join(str(size // 1024) for size in context.cache_sizes) + " KiB"
    return facts
