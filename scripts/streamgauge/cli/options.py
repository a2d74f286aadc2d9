"""Options shared by the commands that build or run benchmarks."""

from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.errors import StreamgaugeError
from streamgauge.results.duel import MAX_PAIRS


class TextOrJson(str, Enum):
    text = "text"
    json = "json"


class Mode(str, Enum):
    slices = "slices"
    processes = "processes"
    cases = "cases"


Format = Annotated[TextOrJson, typer.Option("--format", help="Output format.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Load a back end plugin. Can be repeated."),
]
Filter = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        metavar="RE",
        help="Measure only cases that match this regular expression. Can be repeated.",
    ),
]
Rules = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        help="Check the rules of this program instead of the built-in ones. "
        "It must link streamgauge::check_main.",
    ),
]
Quick = Annotated[bool, typer.Option("--quick", help="Take fewer and shorter samples.")]

# Building commits.
Repo = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Git repository. Default: the current one.")
]
Build = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        help="Shell command that builds a checkout. Default: streamgauge's own build.",
    ),
]
Bench = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        help="Google Benchmark command to run in the root of a checkout. "
        "Default: streamgauge-bench.",
    ),
]
Device = Annotated[
    str | None, typer.Option(metavar="D", help="Device for streamgauge-bench, such as cuda:0.")
]
BuildTimeout = Annotated[
    float,
    typer.Option(metavar="SECONDS", min=0.001, max=604800, help="Time limit for each build."),
]

# Duels.
Budget = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="Time limit for a duel. Each case stops once it is decided."
    ),
]
Pairs = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=MAX_PAIRS,
        help="Measure exactly this many pairs of every case. A pair is one sample per side.",
    ),
]
DuelMode = Annotated[
    Mode | None,
    typer.Option(
        help="How the sides alternate. slices: both stay running (default on a CPU). "
        "processes: one runs at a time (default on a GPU, or if processes start slowly). "
        "cases: one process per case (default for other binaries)."
    ),
]
MinTime = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Length of one measurement.")
]


def plugin_flags(files: Sequence[Path] | None) -> list[str]:
    """Checks the paths before any long build, and makes them absolute for use in a checkout."""
    for file in files or ():
        if not file.is_file():
            raise StreamgaugeError(f"there is no plugin at {file}; give its shared library's path")
    return [f"--plugin={file.absolute()}" for file in files or ()]


def any_of(patterns: Sequence[str] | None) -> str:
    """Returns one regular expression for everything that the --filter options select."""
    return "|".join(patterns or ())
