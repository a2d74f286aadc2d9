"""Options and output shared by the commands that give verdicts."""

import math
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from streamgauge.analysis.metrics import Selection
from streamgauge.errors import StreamgaugeError
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note
from streamgauge.results.model import Better

if TYPE_CHECKING:
    from streamgauge.analysis.compare.comparison import Comparison
    from streamgauge.render.document import Document

_MAX_FAILURES = 5


class Metric(str, Enum):
    real_time = "real_time"
    cpu_time = "cpu_time"


Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="Folder of result files. Subfolders are included.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="Output format.")]
Output = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Also write an HTML report to this folder.")
]
Margin = Annotated[
    str, typer.Option(metavar="PCT", help="Ignore changes smaller than this percentage.")
]
MetricOption = Annotated[Metric, typer.Option("--metric", help="Which time to compare.")]
Counters = Annotated[
    list[str] | None,
    typer.Option(
        "--counter",
        metavar="NAME=BETTER",
        help="Also compare this counter. BETTER says which values are better: "
        "lower, higher, zero or neither. Can be repeated.",
    ),
]
FailOnRegression = Annotated[
    bool,
    typer.Option(
        "--fail-on-regression",
        help="Exit with status 1 if a case is slower, a counter is worse, "
        "a case or rule starts to fail, a result is damaged, or no case can be compared.",
    ),
]
FailOnInconclusive = Annotated[
    bool,
    typer.Option(
        "--fail-on-inconclusive",
        help="Like --fail-on-regression, but also fail if a case is inconclusive "
        "or cannot be compared with its baseline, or if a rule no longer passes.",
    ),
]


def fraction(flag: str, percent: str) -> float:
    """Parses a percentage such as "5" or "2.5%"."""
    try:
        if 0 <= (value := float(percent.removesuffix("%"))) < math.inf:
            return value / 100
    except ValueError:
        pass
    raise StreamgaugeError(f"{flag} {percent} is not a percentage; use a value such as 5 or 2.5%")


def directions(counters: list[str] | None) -> dict[str, Better]:
    """Parses the values of --counter."""
    chosen: dict[str, Any] = {}
    for counter in counters or ():
        name, _, better = counter.rpartition("=")
        if not name or better not in get_args(Better):
            raise StreamgaugeError(
                f"--counter {counter} has no direction; use NAME=lower, higher, zero or neither"
            )
        chosen[name] = better
    return chosen


def selection(metric: Metric, counters: list[str] | None) -> Selection:
    return Selection("cpu_time" if metric is Metric.cpu_time else "real_time", directions(counters))


def show(document: "Document", form: Format, output: Path | None, failures: Sequence[str]) -> None:
    """Prints the document and writes its report. Exits with status 1 if there are failures."""
    for warning in document.warnings:
        note(f"warning: {warning}")
    index = None
    try:
        if output:
            from streamgauge.render.formats.folder import write_folder

            index = write_folder(document, output)
    finally:  # Print the result even if the disk is full, so that the measurement is not lost.
        print(form.render(document), end="")
    if index:
        note(str(index))
    if failures:
        more = f"; and {len(failures) - _MAX_FAILURES} more" if failures[_MAX_FAILURES:] else ""
        note(f"failed: {'; '.join(failures[:_MAX_FAILURES])}{more}")
        raise typer.Exit(1)


def show_comparison(
    comparison: "Comparison",
    form: Format,
    output: Path | None,
    fail_on_regression: bool,
    fail_on_inconclusive: bool,
) -> None:
    from streamgauge.analysis.compare.conclusion import conclude
    from streamgauge.render.compare.output import build
    from streamgauge.render.compare.sentences import outcome

    is_gate = fail_on_regression or fail_on_inconclusive
    failures = comparison.failures(on_inconclusive=fail_on_inconclusive) if is_gate else []
    concluded = conclude(comparison)
    document = build(comparison, concluded)
    if failures and concluded.outcome == "cannot tell":
        failures = list(concluded.reasons)
    elif is_gate and form is not Format.text and concluded.outcome == "cannot tell":
        # The output may go to a file that nobody reads.
        note(f"{document.headline}. {outcome(comparison, concluded)}")
    show(document, form, output, failures)


def command_line(context: typer.Context) -> list[str]:
    """Returns the words of the running command. An option and its value are one word."""
    words = ["streamgauge", context.command.name or ""]
    for parameter in context.command.params:
        name, flag = parameter.name or "", parameter.opts[0]
        source = context.get_parameter_source(name)
        if not source or source.name != "COMMANDLINE":
            continue
        given = context.params[name]
        for value in given if isinstance(given, list | tuple) else [given]:
            text = str(value.value if isinstance(value, Enum) else value)
            if not flag.startswith("-"):
                words.append(text)
            else:
                words.append(flag if value is True else f"{flag}={text}")
    return words
