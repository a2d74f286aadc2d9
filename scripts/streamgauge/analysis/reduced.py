"""A result cut down to what a history or a fleet needs, so that thousands fit in memory."""

import contextlib
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import Literal, NamedTuple

import numpy as np

from streamgauge.analysis.statistics.intervals import typical
from streamgauge.analysis.statistics.summary import counted
from streamgauge.results.model import Case, Check, Result

# What changes a time without being the code's doing.
SETUP = (
    *("device_name", "cpu_model", "num_cpus", "cpu_governor", "hypervisor", "kernel", "mig"),
    *("mps", "persistence_mode", "display_watchdog", "confidential_computing"),
    *("driver_version", "cuda_driver", "cuda_runtime", "compiler", "build_type"),
    *("benchmark_version", "library_version", "library_build_type"),
    *("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING"),
)
_IDENTITY = ("commit", "dirty", "series", "host_name", "device", "device_kind", "gpu_uuid")

Way = Literal["slower", "faster", "worse", "better"]  # of a time; of a counter


class MetricKey(NamedTuple):
    """A case's time, or one of its counters, in one meaning. Different revisions never meet."""

    name: str
    revision: int  # 1 where the file gives none
    counter: str = ""
    unit: str = "ns"
    higher_is_better: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} {self.counter}" if self.counter else self.name

    def is_worse(self, ratio: float) -> bool:
        return (ratio > 1) != self.higher_is_better

    def verdict(self, ratio: float) -> Way:
        if self.counter:
            return "worse" if self.is_worse(ratio) else "better"
        return "slower" if ratio > 1 else "faster"


class Middle(NamedTuple):
    """The log times between which the middle half of a case's processes lie."""

    low: float
    high: float
    processes: int

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / math.sqrt(self.processes)


@dataclass(frozen=True, slots=True)
class ReducedResult:
    source: str
    date: datetime | None
    committed: datetime | None
    facts: Mapping[str, str]  # only those that the file knows
    model: str  # of the device and the CPU
    times: Mapping[MetricKey, float]  # and counters, each in the unit of its key
    middles: Mapping[MetricKey, Middle]  # of the cases that several processes measured
    errors: Mapping[str, str]  # by case
    checks: tuple[Check, ...]

    @property
    def backend(self) -> str:
        return self.facts.get("device", "").partition(":")[0]

    @property
    def on_cpu(self) -> bool:
        return self.facts.get("device_kind") == "cpu"


def reduce_result(result: Result) -> ReducedResult:
    """A case's time is the same level that `compare` takes."""
    given = {key: result.context.get(key) for key in (*SETUP, *_IDENTITY)}
    facts = {key: str(value) for key, value in given.items() if value not in (None, "", "unknown")}
    times, middles = {}, {}
    for case in result.cases.values():
        for key, values in _judged(case):
            several = result.sample_is_process and len(values) > 1
            times[key] = typical([np.array(values)]) if several else statistics.median(values)
            if several and values[0] > 0:
                low, high = values[len(values) // 4], values[-1 - len(values) // 4]
                middles[key] = Middle(math.log(low), math.log(high), len(values))
    return ReducedResult(
        result.source,
        _date(str(result.context.get("date"))),
        _date(str(result.context.get("commit_date"))),
        facts,
        _model(facts, result.context.get("caches")),
        times,
        middles,
        {case.name: case.errors[0] for case in result.cases.values() if case.errors},
        tuple(replace(check, description="") for check in result.checks),
    )


def distinct(runs: Sequence[ReducedResult]) -> tuple[list[ReducedResult], list[str]]:
    """Without copies of files, which would pass for further runs that agree."""
    firsts: dict[object, ReducedResult] = {}
    warnings = []
    for run in runs:
        content = run.date, tuple(run.facts.items()), hash(frozenset(run.times.items())), run.checks
        if (first := firsts.setdefault(content, run)) is not run:
            warnings.append(f"{run.source} is a copy of {first.source}, and counts once")
    return list(firsts.values()), warnings


def pooled(runs: Sequence[ReducedResult]) -> Mapping[MetricKey, float]:
    """For each case, the median of the runs that measured it."""
    if len(runs) == 1:
        return runs[0].times
    keys = dict.fromkeys(key for run in runs for key in run.times)
    return {key: statistics.median(r.times[key] for r in runs if key in r.times) for key in keys}


def setup(runs: Sequence[ReducedResult]) -> dict[str, str]:
    values = {key: {run.facts[key] for run in runs if key in run.facts} for key in SETUP}
    return {key: " and ".join(sorted(found)) for key, found in values.items() if found}


def _judged(case: Case) -> Iterator[tuple[MetricKey, list[float]]]:
    """The time, and each counter that is better one way and can have a ratio. Values are sorted."""
    if not case.samples:
        return
    revision = case.revision
    yield MetricKey(case.name, revision), sorted(sample.real_ns for sample in case.samples)
    for counter in case.counters:
        if counter.better in ("lower", "higher"):
            values = sorted(counted(case, counter.name))
            if values and values[0] >= 0:
                higher = counter.better == "higher"
                yield MetricKey(case.name, revision, counter.name, counter.unit, higher), values


def _model(facts: Mapping[str, str], caches: object) -> str:
    """Other programs' files name no CPU; the sizes of its caches are the best sign of one."""
    cpu = facts.get("cpu_model")
    if cpu is None and isinstance(caches, list) and caches:
        sizes = [cache.get("size") for cache in caches if isinstance(cache, dict)]
        kilobytes = "/".join(str(size // 1024) for size in sizes if isinstance(size, int))
        cpu = f"a CPU with caches of {kilobytes} KiB"
    backend, name = facts.get("device", "").partition(":")[0], facts.get("device_name")
    device = " ".join(filter(None, (backend, None if name == cpu else name)))
    return " on ".join(filter(None, (device, cpu))) or "unnamed machine"


def _date(text: str) -> datetime | None:
    """Any of Google Benchmark's three spellings. One without a zone is taken as UTC."""
    with contextlib.suppress(ValueError):
        return datetime.strptime(text, "%m/%d/%y %H:%M:%S").replace(tzinfo=timezone.utc)
    with contextlib.suppress(ValueError):
        date = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return date if date.tzinfo else date.replace(tzinfo=timezone.utc)
    return None
