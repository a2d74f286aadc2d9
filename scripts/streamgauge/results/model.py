"""The in-memory form of a result file, whichever program or version wrote it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cached_property
from typing import Literal

FORMAT = "1"

Better = Literal["lower", "higher", "zero", "neither"]
Status = Literal["pass", "fail", "skip", "inconclusive", "observed"]


@dataclass(frozen=True, slots=True)
class Counter:
    """A value that a case reports in addition to its time."""

    name: str
    unit: str
    better: Better


@dataclass(frozen=True, slots=True)
class Axis:
    """One parameter of a case, with the value that it has in that case."""

    name: str
    value: float | str  # A categorical axis has a string, which equals its label.
    unit: str  # "ns" for a duration, and otherwise empty.
    label: str  # The value as it appears in the case's name, such as "20us".


@dataclass(frozen=True, slots=True)
class Sample:
    """One repetition of a case."""

    real_ns: float
    cpu_ns: float | None = None
    counters: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Case:
    """Everything that one file holds about one case. The name has no run suffixes."""

    name: str
    samples: tuple[Sample, ...] = ()
    errors: tuple[str, ...] = ()  # One message for each repetition that failed.
    skip: str | None = None  # The reason why the device cannot run the case.
    description: str = ""
    # Results of different revisions are never compared. It is None if the file does not record it.
    revision: int | None = None
    counters: tuple[Counter, ...] = ()
    # The variables that were set only for the processes of this case.
    environment: Mapping[str, str] = field(default_factory=dict)
    core: bool = False  # Core cases are measured first and most thoroughly.
    template: str = ""  # The name with `{axis}` in place of each label. It defaults to the name.
    axes: tuple[Axis, ...] = ()

    def __post_init__(self) -> None:
        if not self.template:
            object.__setattr__(self, "template", self.name)


@dataclass(frozen=True, slots=True)
class Check:
    """The outcome of one rule."""

    id: str
    subject: Literal["device", "runtime"]
    status: Status
    detail: str = ""
    description: str = ""


@dataclass(frozen=True, slots=True)
class ReadWarning:
    """A defect in a file that did not stop it from loading. Code tests `kind`, never `text`."""

    kind: Literal["truncated", "other_output"]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Context(Mapping[str, object]):
    """The machine, device and build that a result was measured on.

    As a mapping, it holds the file's keys and values unchanged. The attributes interpret them, so
    that all readers agree. A string attribute is empty if the file does not know its value.
    """

    raw: Mapping[str, object] = field(default_factory=dict)

    def __getitem__(self, key: str) -> object:
        return self.raw[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.raw)

    def __len__(self) -> int:
        return len(self.raw)

    def text(self, key: str) -> str:
        """Returns a value as a string, which is empty if the value is absent or "unknown"."""
        value = self.raw.get(key)
        return "" if value in (None, "unknown") else str(value)

    @cached_property
    def device(self) -> str:
        """The back end and the index, such as "cuda:0"."""
        return self.text("device")

    @cached_property
    def backend(self) -> str:
        return self.device.partition(":")[0]

    @cached_property
    def device_name(self) -> str:
        return self.text("device_name")

    @cached_property
    def on_cpu(self) -> bool:
        """Whether the device is a CPU back end instead of a GPU."""
        return self.text("device_kind") == "cpu"

    @cached_property
    def gpu_uuid(self) -> str:
        return self.text("gpu_uuid")

    @cached_property
    def driver_version(self) -> str:
        return self.text("driver_version")

    @cached_property
    def host_name(self) -> str:
        return self.text("host_name")

    @cached_property
    def cpu_model(self) -> str:
        return self.text("cpu_model")

    @cached_property
    def cache_sizes(self) -> tuple[int, ...]:
        """The size of each CPU cache, in bytes."""
        caches = self.raw.get("caches")
        if not isinstance(caches, list):
            return ()
        sizes = (cache.get("size") for cache in caches if isinstance(cache, dict))
        return tuple(size for size in sizes if isinstance(size, int))

    @cached_property
    def commit(self) -> str:
        return self.text("commit")

    @cached_property
    def dirty(self) -> bool:
        """Whether the build had uncommitted changes."""
        return self.text("dirty").lower() in ("true", "1")

    @cached_property
    def debug_build(self) -> bool:
        return self.text("build_type").lower() == "debug"

    @cached_property
    def library_version(self) -> tuple[int, int] | None:
        """Google Benchmark's major and minor version, which it records since 1.8.4."""
        version = re.match(r"v?(\d{1,4})\.(\d{1,4})", self.text("library_version"))
        return (int(version[1]), int(version[2])) if version else None

    @cached_property
    def date(self) -> datetime | None:
        """When the result was measured."""
        return _parse_date(self.text("date"))

    @cached_property
    def commit_date(self) -> datetime | None:
        return _parse_date(self.text("commit_date"))

    @cached_property
    def series(self) -> str:
        """The name of the history that the user assigned this result to."""
        return self.text("series")

    @cached_property
    def sample_is_process(self) -> bool:
        """Whether each sample came from a new process. If not, one process took them all."""
        return self.text("repetition") == "process"

    @cached_property
    def incomplete(self) -> str:
        """The reason why the run ended early."""
        return self.text("incomplete")

    @cached_property
    def checks_error(self) -> str:
        """The reason why the rules could not be checked."""
        return self.text("checks_error")

    @cached_property
    def why_no_gpu(self) -> str:
        """The reason why the default device was not a GPU."""
        return self.text("why_no_gpu")


@dataclass(frozen=True, slots=True)
class Result:
    """The measurements of one device, and the machine that they were taken on."""

    source: str  # The file name, for use in messages.
    context: Context
    cases: Mapping[str, Case]
    checks: tuple[Check, ...] = ()
    warnings: tuple[ReadWarning, ...] = ()
    # For each process, the context values that differed from `context`.
    processes: tuple[Mapping[str, object], ...] = ()

    def values_of(self, key: str) -> list[str]:
        """Returns the distinct values that a context key had in any process of the run."""
        values = (each.get(key) for each in (self.context, *self.processes))
        return list(dict.fromkeys(str(value) for value in values if value is not None))

    @property
    def sample_is_process(self) -> bool:
        return self.context.sample_is_process

    @property
    def on_cpu(self) -> bool:
        return self.context.on_cpu


def _parse_date(text: str) -> datetime | None:
    """Accepts all three date formats of Google Benchmark. The time zone defaults to UTC."""
    with suppress(ValueError):
        return datetime.strptime(text, "%m/%d/%y %H:%M:%S").replace(tzinfo=timezone.utc)
    with suppress(ValueError):
        date = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return date if date.tzinfo else date.replace(tzinfo=timezone.utc)
    return None
