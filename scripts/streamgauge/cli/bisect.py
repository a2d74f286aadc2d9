"""`streamgauge bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import judging, options
from streamgauge.measure.commits import BUILD_TIMEOUT, BuildOptions
from streamgauge.measure.duel import DuelOptions
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge bisect v1.0 main --filter sync/round_trip"


def bisect(
    context: typer.Context,
    good: Annotated[str, typer.Argument(help="A commit from before the slowdown.")],
    bad: Annotated[str, typer.Argument(help="A later commit that has the slowdown.")],
    patterns: Annotated[
        list[str] | None,
        typer.Option(
            "--filter",
            metavar="CASE",
            help="Case name or regular expression. Can be repeated. If several cases match, "
            "the one with the clearest slowdown is used.",
        ),
    ] = None,
    repo: options.Repo = None,
    build: options.Build = None,
    bench: options.Bench = None,
    device: options.Device = None,
    plugins: options.Plugins = None,
    budget: options.Budget = None,
    pairs: options.Pairs = None,
    mode: options.DuelMode = None,
    min_time: options.MinTime = None,
    margin: judging.Margin = "2",
    metric: judging.MetricOption = judging.Metric.real_time,
    form: options.Format = options.TextOrJson.text,
    build_timeout: options.BuildTimeout = BUILD_TIMEOUT,
) -> None:
    """Find the commit that made a case slower.

    Each step builds a commit and compares it with both ends of the range in a duel.
    """
    fraction = judging.fraction("--margin", margin)
    selection = judging.selection(metric, None)
    pattern = options.any_of(patterns)
    dueling = DuelOptions(pattern, mode.value if mode else None, pairs, budget, min_time, selection)
    flags = options.plugin_flags(plugins)
    building = BuildOptions(repo or Path(), build, bench, device, flags, build_timeout)

    from streamgauge.analysis.bisect.search import NoSlowdownError
    from streamgauge.measure.bisect import find_slowdown
    from streamgauge.render.bisect import output

    command = judging.command_line(context)
    render = Format(form.value).render
    try:
        found = find_slowdown(
            good, bad, building, dueling, fraction, command, note, output.describe
        )
    except NoSlowdownError as ended:
        print(render(output.build_without_search(ended)), end="", flush=True)
        raise
    print(render(output.build(found)), end="")
    if not found.culprit:
        raise typer.Exit(2)
