"""Expresses a time that was not measured by Google Benchmark as the entries of a result file."""

import collections
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from streamgauge.results.model import Axis, Count, Counter

SPREAD = Counter("spread_ns", "ns", "neither")  # The interquartile range within the process.
SAMPLES = Counter("samples", "", "neither")


@dataclass(frozen=True, slots=True)
class Measurement:
    """One case, as one process measured it.

    It has a single time. The samples within a process share its memory layout and the state of the
    machine, so their number and their spread say little about the next process.
    """

    name: str
    template: str
    axes: Sequence[Axis]
    description: str
    real_ns: float | None = None
    cpu_ns: float | None = None
    counters: Mapping[Counter, float] = field(default_factory=dict)
    skip: str = ""
    error: str = ""
    warnings: Sequence[str] = ()
    count: Count | None = None

    @property
    def entry(self) -> dict[str, object]:
        """The item of the file's `cases` list."""
        return {
            "name": self.name,
            "description": self.description,
            "counters": [asdict(counter) for counter in self.counters],
            "core": False,
            "template": self.template,
            "axes": [asdict(axis) for axis in self.axes],
            "warnings": list(self.warnings),
            **({"count": asdict(self.count)} if self.count else {}),
        }

    @property
    def row(self) -> dict[str, object]:
        """The item of the file's `benchmarks` list."""
        row = {"name": self.name, "run_name": self.name, "run_type": "iteration", "iterations": 1}
        if self.error:
            return row | {"error_occurred": True, "error_message": self.error}
        if self.skip:
            return row | {"skipped": True, "skip_message": self.skip}
        times = {"real_time": self.real_ns, "cpu_time": self.cpu_ns, "time_unit": "ns"}
        standard = row | times
        return standard | {c.name: v for c, v in self.counters.items() if c.name not in standard}


def to_document(
    context: Mapping[str, object], measurements: Iterable[Measurement]
) -> dict[str, object]:
    """Returns a result file's content. Context keys whose value is None or "" are omitted."""
    unique = _numbered(list(measurements))
    return {
        "context": {key: value for key, value in context.items() if value not in (None, "")},
        "cases": [each.entry for each in unique],
        "benchmarks": [each.row for each in unique],
    }


def _numbered(measurements: Sequence[Measurement]) -> list[Measurement]:
    """Equal names may belong to different benchmarks, so they become `sort#1` and `sort#2`."""
    uses = collections.Counter(each.name for each in measurements)
    seen = collections.Counter[str]()
    unique = []
    for each in measurements:
        seen[each.name] += 1
        suffix = f"#{seen[each.name]}" if uses[each.name] > 1 else ""
        unique.append(replace(each, name=each.name + suffix, template=each.template + suffix))
    return unique
