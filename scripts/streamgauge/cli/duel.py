"""`streamgauge duel`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.child import split_command
from streamgauge.cli import judging, options
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.commits import BUILD_TIMEOUT, BuildOptions, duel_revisions
from streamgauge.measure.duel import DuelOptions
from streamgauge.measure.duel import duel as duel_commands
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note
from streamgauge.results.write import prepare_folder

EXAMPLE = """\
streamgauge duel old/bin/streamgauge-bench build/bin/streamgauge-bench
streamgauge duel --commits main my-branch --fail-on-regression"""


def duel(
    context: typer.Context,
    base: Annotated[
        str, typer.Argument(metavar="'COMMAND A'", help="The baseline command, in quotes.")
    ],
    new: Annotated[
        str, typer.Argument(metavar="'COMMAND B'", help="The command to compare with it.")
    ],
    plugins: options.Plugins = None,
    patterns: options.Filter = None,
    budget: options.Budget = None,
    pairs: options.Pairs = None,
    mode: options.DuelMode = None,
    min_time: options.MinTime = None,
    margin: judging.Margin = "2",
    metric: judging.MetricOption = judging.Metric.real_time,
    counters: judging.Counters = None,
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    fail_on_regression: judging.FailOnRegression = False,
    fail_on_inconclusive: judging.FailOnInconclusive = False,
    commits: Annotated[
        bool, typer.Option("--commits", help="Treat A and B as commits, and build them first.")
    ] = False,
    repo: options.Repo = None,
    build: options.Build = None,
    bench: options.Bench = None,
    device: options.Device = None,
    build_timeout: options.BuildTimeout = BUILD_TIMEOUT,
) -> None:
    """Compare two benchmark commands or commits in alternating runs.

    Both sides see the same machine conditions, so a duel detects smaller changes than `compare`.
    """
    fraction, selection = judging.fraction("--margin", margin), judging.selection(metric, counters)
    pattern = options.any_of(patterns)
    dueling = DuelOptions(
        pattern, mode.value if mode else None, pairs, budget, min_time, selection, fraction
    )
    if not commits and {repo, build, bench, device} != {None}:
        raise StreamgaugeError(
            "--repo, --build, --bench and --device need --commits; "
            "without it, put the benchmark's flags inside each command"
        )
    flags = options.plugin_flags(plugins)
    if output:
        prepare_folder(output)
    if commits:
        building = BuildOptions(repo or Path(), build, bench, device, flags, build_timeout)
        measured = duel_revisions(base, new, building, dueling, note)
    else:
        commands = [*_words(base), *flags], [*_words(new), *flags]
        measured = duel_commands(*commands, dueling, note)

    from streamgauge.analysis.duel.decision import decide

    command = judging.command_line(context)
    comparison = decide(measured, margin=fraction, selection=selection, command=command)
    judging.show_comparison(comparison, form, output, fail_on_regression, fail_on_inconclusive)


def _words(command: str) -> list[str]:
    """A result file names our own benchmark without a path, and it is usually not on PATH."""
    words = split_command(command)
    if words[0] == binaries.BENCH and not shutil.which(words[0]):
        words[0] = binaries.find(binaries.BENCH)
    return words
