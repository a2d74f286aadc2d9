"""A result as a report shows it: under a name that tells it from the others on the page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from streamgauge.analysis.report.answers import ErrorCurve, error_curves
from streamgauge.analysis.statistics import summary
from streamgauge.analysis.statistics.summary import Summary
from streamgauge.errors import StreamgaugeError
from streamgauge.render import numbers
from streamgauge.render.figures import palette
from streamgauge.render.table import Column
from streamgauge.results.model import Result

CPU_NOTE = "CPU threads, not a GPU"
MOST_SUBJECTS = len(palette.COLOURS)


@dataclass(frozen=True, slots=True)
class Subject:
    result: Result
    label: str
    colour: str
    marker: str
    times: Mapping[str, Summary]
    counters: Mapping[str, Mapping[str, Summary]]  # by counter, then by case
    curves: Mapping[str, ErrorCurve]

    def values(self, counter: str = "") -> Mapping[str, Summary]:
        """A counter, or else the time, by case."""
        return self.counters.get(counter, {}) if counter else self.times

    def fact(self, key: str) -> str:
        return _fact(self.result, key)

    def why_no_time(self, name: str) -> str:
        case = self.result.cases.get(name)
        return "absent" if not case else "failed" if case.errors else "skipped"

    @property
    def flagged(self) -> str:
        """The label, with the warning that a CPU back end must carry."""
        return f"{self.label} ({CPU_NOTE})" if self.result.on_cpu else self.label

    @property
    def sample_count(self) -> int:
        return max((time.count for time in self.times.values()), default=0)

    @property
    def samples(self) -> str:
        """What a median was taken over."""
        return samples([self], self.times.values())

    @property
    def origin(self) -> str:
        """The hardware, the time and the code, in one line."""
        driver, commit = self.fact("driver_version"), self.fact("commit")
        edited = " with local changes" if self.fact("dirty") == "true" else ""
        parts = (
            self.fact("device_name"),
            driver and f"driver {driver}",
            self.fact("date")[:16].replace("T", " "),
            commit not in ("", "unknown") and f"commit {commit[:8]}{edited}",
            bool(self.times) and f"medians of {self.samples}",
        )
        return " · ".join(part for part in parts if part)


def check_room(count: int) -> None:
    if count > MOST_SUBJECTS:
        raise StreamgaugeError(
            f"a report holds at most {MOST_SUBJECTS} devices side by side, not {count}; name fewer"
        )


def subjects(results: Sequence[Result]) -> list[Subject]:
    check_room(len(results))
    places = palette.assign([backend(result) for result in results])
    return [
        Subject(
            result,
            label,
            palette.COLOURS[place],
            palette.MARKERS[place],
            summary.times(result),
            summary.counters(result),
            error_curves(result),
        )
        for result, label, place in zip(results, _labels(results), places, strict=True)
    ]


def backend(result: Result) -> str:
    return _fact(result, "device").partition(":")[0]


def samples(shown: Sequence[Subject], values: Iterable[Summary]) -> str:
    """What these medians were taken over: 10 to 100 processes."""
    counts = [value.count for value in values] or [0]
    least = f"{min(counts):,} to " if min(counts) < max(counts) else ""
    kinds = {subject.result.sample_is_process for subject in shown}
    if kinds == {False}:
        return f"{least}{numbers.count(max(counts), 'repetition')} in one process"
    return least + numbers.count(max(counts), "process" if kinds == {True} else "sample")


def columns(shown: Sequence[Subject], *, numeric: bool = False) -> list[Column]:
    return [Column(s.label, numeric, s.colour if len(shown) > 1 else "") for s in shown]


def cpu_caption(shown: Sequence[Subject]) -> str:
    labels = [subject.label for subject in shown if subject.result.on_cpu]
    if len(labels) == len(shown) > 2:
        return f"All: {CPU_NOTE}."
    return f"{', '.join(labels)}: {CPU_NOTE}." if labels else ""


def _labels(results: Sequence[Result]) -> list[str]:
    """The device; among namesakes, with the first thing that is different for each of them."""
    names = [_fact(r, "device") or PurePath(r.source).name for r in results]
    labels = list(names)
    for name, uses in Counter(names).items():
        if uses == 1:
            continue
        twins = {i: r for i, r in enumerate(results) if names[i] == name}
        options = [
            *([_fact(r, key) for r in twins.values()] for key in ("host_name", "device_name")),
            [_fact(r, "driver_version") for r in twins.values()],
            [_fact(r, "commit")[:8] for r in twins.values()],
            [PurePath(r.source).parent.name for r in twins.values()],
            [PurePath(r.source).name for r in twins.values()],
            [f"file {i + 1}" for i in twins],
        ]
        marks = next(marks for marks in options if len(set(marks) - {""}) == uses)
        for i, mark in zip(twins, marks, strict=True):
            labels[i] = f"{name} [{mark}]"
    return labels


def _fact(result: Result, key: str) -> str:
    value = result.context.get(key)
    return "" if value is None else str(value)
