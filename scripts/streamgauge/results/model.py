"""The in-memory form of a result file, whichever program or version wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from streamgauge.results.context import Context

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
class Count:
    """How often a program made a call. It is exact, so one run is enough for a verdict."""

    TOOL: ClassVar[str] = "streamgauge trace"  # The `measured_with` of a file with counts.

    each: tuple[float, ...]  # The number of calls in each step. Only an average is fractional.
    per: str  # Such as "step", or a description of the whole trace if it has no steps.

    @property
    def mean(self) -> float:
        return sum(self.each) / len(self.each)

    def __str__(self) -> str:
        least, most = round(min(self.each), 2), round(max(self.each), 2)
        return f"{least:,}" + f"\N{EN DASH}{most:,} (mean {self.mean:,.2f})" * (least != most)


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
    # Results of different revisions are never compared. See revisions.py for the meaning of None.
    revision: int | None = None
    counters: tuple[Counter, ...] = ()
    # The variables that were set only for the processes of this case.
    environment: Mapping[str, str] = field(default_factory=dict)
    core: bool = False  # Core cases are measured first and most thoroughly.
    template: str = ""  # The name with `{axis}` in place of each label. It defaults to the name.
    axes: tuple[Axis, ...] = ()
    label: str = ""  # The text that the case gave to Google Benchmark's `SetLabel`.
    count: Count | None = None  # If a case has one, it is judged instead of the time.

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

    kind: Literal["truncated", "other_output", "trailing_comma", "repeated_name", "measurement"]
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Result:
    """The measurements of one device, and the machine that they were taken on."""

    source: str  # The file name, for use in messages.
    context: Context
    cases: Mapping[str, Case]
    checks: tuple[Check, ...] = ()
    warnings: tuple[ReadWarning, ...] = ()
    # For each process, the context values that differed from `context`.
    processes: tuple[Context, ...] = ()

    @property
    def contexts(self) -> tuple[Context, ...]:
        """`context` and `processes`, for finding a condition that any process of the run saw."""
        return self.context, *self.processes

    @property
    def is_truncated(self) -> bool:
        return any(warning.kind == "truncated" for warning in self.warnings)

    @property
    def counts(self) -> dict[str, Count]:
        return {name: case.count for name, case in self.cases.items() if case.count}

    @property
    def sample_is_process(self) -> bool:
        return self.context.sample_is_process

    @property
    def on_cpu(self) -> bool:
        return self.context.on_cpu
