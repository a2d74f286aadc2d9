"""The options and the ending that commands which give verdicts share."""

import math
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar, get_args

import typer

from streamgauge.analysis.compare.comparison import Comparison
from streamgauge.analysis.metrics import Selection
from streamgauge.errors import StreamgaugeError
from streamgauge.render.terminal import note
from streamgauge.results.model import Better


class Format(str, Enum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    json = "json"


class Metric(str, Enum):
    real_time = "real_time"
    cpu_time = "cpu_time"


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="Result files, in it or below it.")]
FormatOption = Annotated[Format, typer.Option("--format", help="Of standard output.")]
Output = Annotated[Path | None, typer.Option(metavar="DIR", help="Write an HTML report there.")]
Margin = Annotated[str, typer.Option(metavar="PCT", help="Smaller changes do not count.")]
MetricOption = Annotated[Metric, typer.Option("--metric", help="Which time to judge.")]
Counters = Annotated[
    list[str] | None,
    typer.Option(
        "--counter",
        metavar="NAME=BETTER",
        help="Also judge this counter; BETTER is lower, higher, zero or neither. Repeatable.",
    ),
]
FailOnRegression = Annotated[
    bool,
    typer.Option(
        "--fail-on-regression",
        help="Exit 1 if anything is slower or newly fails, or no case can be compared.",
    ),
]
FailOnInconclusive = Annotated[
    bool,
    typer.Option("--fail-on-inconclusive", help="The same, and on undecided or vanished cases."),
]


def fraction(flag: str, percent: str) -> float:
    try:
        if 0 <= (value := float(percent.removesuffix("%"))) < math.inf:
            return value / 100
    except ValueError:
        pass
    raise StreamgaugeError(f"{flag} {percent} is not a percentage; give one such as 5 or 2.5%")


def directions(counters: list[str] | None) -> dict[str, Better]:
    chosen: dict[str, Any] = {}
    for counter in counters or ():
        name, _, better = counter.rpartition("=")
        if not name or better not in get_args(Better):
            raise StreamgaugeError(
                f"--counter {counter} lacks a direction; give NAME=lower, higher, zero or neither"
            )
        chosen[name] = better
    return chosen


def selection(metric: Metric, counters: list[str] | None) -> Selection:
    return Selection("cpu_time" if metric is Metric.cpu_time else "real_time", directions(counters))


class Findings(Protocol):
    @property
    def warnings(self) -> Sequence[str]: ...


Shown = TypeVar("Shown", bound=Findings, contravariant=True)


class Renderer(Protocol[Shown]):
    def print_text(self, found: Shown, /) -> None: ...
    def as_markdown(self, found: Shown, /) -> str: ...
    def as_csv(self, found: Shown, /) -> str: ...
    def as_json(self, found: Shown, /) -> str: ...
    def write_report(self, found: Shown, folder: Path, /) -> Path: ...


def show(
    found: Shown, render: Renderer[Shown], form: Format, output: Path | None, failures: list[str]
) -> None:
    """Prints what was found and writes its report. Exits with 1 if there are failures."""
    for warning in found.warnings:
        note(f"warning: {warning}")
    try:
        index = render.write_report(found, output) if output else None
    finally:  # a full disk must not cost the measurement
        if form is Format.text:
            render.print_text(found)
        else:
            texts = {"markdown": render.as_markdown, "csv": render.as_csv, "json": render.as_json}
            print(texts[form.value](found), end="")
    if index:
        note(str(index))
    if failures:
        more = f"; and {len(failures) - 5} more" if failures[5:] else ""
        note(f"failed: {'; '.join(failures[:5])}{more}")
        raise typer.Exit(1)


def conclude(
    comparison: Comparison,
    form: Format,
    output: Path | None,
    fail_on_regression: bool,
    fail_on_inconclusive: bool,
) -> None:
    """Shows a comparison, and holds it to the gate that was asked for."""
    from streamgauge.render import comparison as render

    failures = comparison.regressions if fail_on_regression or fail_on_inconclusive else []
    failures += comparison.undecided if fail_on_inconclusive else []
    show(comparison, render, form, output, failures)
