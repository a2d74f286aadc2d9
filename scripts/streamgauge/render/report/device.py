"""One result as a report shows it, with a label and a colour that distinguish it from others."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePath

from streamgauge.analysis.metrics import RATE_COUNTERS, with_rates
from streamgauge.analysis.report.advice import Advice, advise
from streamgauge.analysis.report.health import Health, assess
from streamgauge.analysis.report.speed import judge_speed
from streamgauge.analysis.report.sweeps import Point, sweep, with_numeric_axes_only
from streamgauge.analysis.statistics import summary
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.errors import StreamgaugeError
from streamgauge.render import numbers
from streamgauge.render.figures import palette
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.table import Column
from streamgauge.results import references
from streamgauge.results.model import Case, Result
from streamgauge.results.name_arguments import has_arguments

MAX_DEVICES = len(palette.COLOURS)


@dataclass(frozen=True, slots=True)
class MeasuredDevice:
    """A device that a report is about, with the summaries of its measurements."""

    result: Result  # Its templates have placeholders only for numeric axes.
    declared: Mapping[str, Case]  # The same cases with all of their axes.
    label: str
    colour: str
    marker: str
    times: Mapping[str, Summary]  # By case.
    counters: Mapping[str, Mapping[str, Summary]]  # By counter, then by case.
    health: Health
    advice: Sequence[Advice]

    def values(self, counter: str = "") -> Mapping[str, Summary]:
        """Returns a counter's value for each case, or the time if no counter is named."""
        return self.counters.get(counter, {}) if counter else self.times

    def select(self, template: str) -> list[Case]:
        """Returns the cases that declare `template`, in which a `*` stands for any text."""
        found = (c for c in self.result.cases.values() if fnmatchcase(c.template, template))
        # A user's case may be in a family with the same name as one of ours.
        return [case for case in found if not has_arguments(case.template)]

    def sweep(self, template: str, counter: str = "") -> list[Point]:
        """Returns the measured cases of a template such as "poll/scan/{events}", in axis order."""
        return sweep(self.select(template), self.values(counter))

    def throughput(self, name: str) -> list[Summary]:
        """Returns the bytes and the items per second, as far as the case reports them."""
        rates = (self.values(counter.name).get(name) for counter in reversed(RATE_COUNTERS))
        return [rate for rate in rates if rate]

    def why_no_time(self, name: str) -> str:
        case = self.result.cases.get(name)
        return "absent" if not case else "failed" if case.errors else "skipped"

    @property
    def full_label(self) -> str:
        """The label, with a warning if the device is a CPU back end."""
        return f"{self.label} ({CPU_NOTE})" if self.result.on_cpu else self.label

    @property
    def sample_count(self) -> int:
        return max((time.count for time in self.times.values()), default=0)

    @property
    def samples(self) -> str:
        return samples([self], self.times.values())

    @property
    def origin(self) -> list[str]:
        """Describes the hardware, the date and the commit."""
        context = self.result.context
        changes = " with local changes" if context.dirty else ""
        parts = (
            context.device_name,
            context.driver_version and f"driver {context.driver_version}",
            f"{context.date:%Y-%m-%d %H:%M}" if context.date else "",
            context.commit and f"commit {context.commit[:8]}{changes}",
            {0: "", 1: "one sample per case"}.get(self.sample_count, f"medians of {self.samples}"),
        )
        return list(filter(None, parts))


def check_device_count(count: int) -> None:
    if count > MAX_DEVICES:
        raise StreamgaugeError(
            f"a report shows at most {MAX_DEVICES} devices, but {count} result files were given; "
            "pass fewer files"
        )


def measured_devices(
    results: Sequence[Result], baseline: Sequence[Result] = ()
) -> list[MeasuredDevice]:
    check_device_count(len(results))
    health = [
        assess(r, judge_speed(r, baseline, references.built_in(r.context.device_name)))
        for r in results
    ]
    results = [replace(r, cases={n: with_rates(c) for n, c in r.cases.items()}) for r in results]
    indices = palette.assign([result.context.backend for result in results])
    return [
        MeasuredDevice(
            replace(result, cases={n: with_numeric_axes_only(c) for n, c in result.cases.items()}),
            result.cases,
            label,
            palette.COLOURS[index],
            palette.MARKERS[index],
            summary.times(result),
            summary.counters(result),
            assessed,
            advise(result),
        )
        for result, assessed, label, index in zip(
            results, health, _labels(results), indices, strict=True
        )
    ]


def samples(shown: Sequence[MeasuredDevice], values: Iterable[Summary]) -> str:
    """Describes the samples behind these medians, for example as "10 to 100 processes"."""
    counts = [value.count for value in values] or [0]
    least = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    kinds = {device.result.sample_is_process for device in shown}
    if kinds == {False}:
        return f"{least}{numbers.count(max(counts), 'repetition')} in one process"
    return least + numbers.count(max(counts), "process" if kinds == {True} else "sample")


def columns(shown: Sequence[MeasuredDevice], *, numeric: bool = False) -> list[Column]:
    return [Column(s.label, numeric, s.colour if len(shown) > 1 else "") for s in shown]


def cpu_caption(shown: Sequence[MeasuredDevice]) -> str:
    """Says which of the devices are CPU back ends."""
    labels = [device.label for device in shown if device.result.on_cpu]
    if len(labels) == len(shown) > 2:
        return f"All devices: {CPU_NOTE}."
    return f"{', '.join(labels)}: {CPU_NOTE}." if labels else ""


def merged_lines(
    shown: Sequence[MeasuredDevice], lines_of: Callable[[MeasuredDevice], Iterable[str]]
) -> list[str]:
    """Gives each line once. Unless it holds for all devices, it starts with those that it does."""
    affected: dict[str, list[str]] = {}
    for device in shown:
        for line in dict.fromkeys(filter(None, lines_of(device))):
            affected.setdefault(line, []).append(device.label)
    return [
        line if len(labels) == len(shown) else f"{', '.join(labels)}: {line}"
        for line, labels in affected.items()
    ]


def _labels(results: Sequence[Result]) -> list[str]:
    """Labels results by device. Equal devices also get the first property that tells them apart."""
    names = [r.context.device or PurePath(r.source).name for r in results]
    labels = list(names)
    for name, uses in Counter(names).items():
        if uses == 1:
            continue
        indices = [i for i, other in enumerate(names) if other == name]
        properties = zip(*(_properties(results[i], i) for i in indices), strict=True)
        marks = next(marks for marks in properties if len(set(marks) - {""}) == uses)
        for i, mark in zip(indices, marks, strict=True):
            labels[i] = f"{name} [{mark}]"
    return labels


def _properties(result: Result, index: int) -> tuple[str, ...]:
    context, path = result.context, PurePath(result.source)
    machine = context.host_name, context.device_name, context.driver_version
    return *machine, context.commit[:8], path.parent.name, path.name, f"file {index + 1}"
