"""One result file in memory, whichever program or version wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

FORMAT = "1"

Better = Literal["lower", "higher", "zero", "neither"]
Status = Literal["pass", "fail", "skip", "inconclusive", "observed"]


@dataclass(frozen=True, slots=True)
class Counter:
    """A value that a case reports beside its time."""

    name: str
    unit: str
    better: Better


@dataclass(frozen=True, slots=True)
class Sample:
    """One repetition of a case."""

    real_ns: float
    cpu_ns: float | None = None
    counters: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Case:
    """All that one file holds about one case, under its name without run suffixes."""

    name: str
    samples: tuple[Sample, ...] = ()
    errors: tuple[str, ...] = ()  # one for each repetition that failed
    skip: str | None = None  # why the device cannot run it
    description: str = ""
    revision: int | None = None
    counters: tuple[Counter, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # set for its processes alone


@dataclass(frozen=True, slots=True)
class Check:
    """The outcome of one rule."""

    id: str
    subject: Literal["device", "runtime"]
    status: Status
    detail: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True)
class Result:
    """One device's measurements, and the machine that they were taken on."""

    source: str  # the file, for messages
    context: Mapping[str, object]
    cases: Mapping[str, Case]
    checks: tuple[Check, ...] = ()
    warnings: tuple[str, ...] = ()  # what the reader had to pass over
    processes: tuple[Mapping[str, object], ...] = ()  # how each differed from `context`

    def values_of(self, key: str) -> list[str]:
        """The distinct values that a key of the context had in any process of the run."""
        values = (each.get(key) for each in (self.context, *self.processes))
        return list(dict.fromkeys(str(value) for value in values if value is not None))

    @property
    def sample_is_process(self) -> bool:
        """Whether each sample came from a fresh process, or all from the same one."""
        return self.context.get("repetition") == "process"

    @property
    def on_cpu(self) -> bool:
        """Whether a CPU back end stood where a GPU would."""
        return self.context.get("device_kind") == "cpu"
