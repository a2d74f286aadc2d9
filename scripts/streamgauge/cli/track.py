"""`streamgauge track`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.errors import StreamgaugeError
from streamgauge.git.ancestry import first_parents
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge track history/ --repo . --output dashboard"


def track(
    folder: judging.Folder,
    repo: Annotated[
        Path | None,
        typer.Option(
            metavar="R",
            help="Order commits by this repository's first-parent history, not by date.",
        ),
    ] = None,
    branch: Annotated[
        str | None, typer.Option(metavar="REF", help="Branch whose history is used. Default: HEAD.")
    ] = None,
    series: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Treat all hardware as one series with this name."),
    ] = None,
    margin: judging.Margin = "5",
    metric: judging.MetricOption = judging.Metric.real_time,
    counters: judging.Counters = None,
    unpaired: Annotated[
        bool,
        typer.Option(
            "--unpaired",
            help="Use the times as they were measured, including changes of the machine.",
        ),
    ] = False,
    commit_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="URL for links to commits, with {commit} in place of the hash. "
            "Default: derived from the remote origin.",
        ),
    ] = None,
    form: judging.FormatOption = Format.text,
    output: judging.Output = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with status 1 if the newest commit is slower, has a new failure, "
            "or has no complete result.",
        ),
    ] = False,
    fail_on_inconclusive: Annotated[
        bool,
        typer.Option(
            "--fail-on-inconclusive",
            help="Like --fail-on-regression, but also fail if a case cannot be judged "
            "or is no longer measured.",
        ),
    ] = False,
    fail_on_drift: Annotated[
        bool,
        typer.Option(
            "--fail-on-drift",
            help="Like --fail-on-regression, but also fail if a case has gradually become "
            "slower over the recent commits.",
        ),
    ] = False,
) -> None:
    """Find the commits at which a case became slower or faster."""
    fraction = judging.fraction("--margin", margin)
    selection = judging.selection(metric, counters)
    if branch and not repo:
        raise StreamgaugeError("--branch needs a repository; add --repo")
    if commit_url and not (
        commit_url.startswith(("http://", "https://")) and "{commit}" in commit_url
    ):
        raise StreamgaugeError(
            f"--commit-url {commit_url} is not a URL pattern; "
            "use the form https://HOST/commit/{commit}"
        )
    ancestry = first_parents(repo, branch or "HEAD") if repo else None

    from streamgauge.analysis.statistics import reduced
    from streamgauge.analysis.track import gate, tracking
    from streamgauge.render.track.output import build
    from streamgauge.render.track.verdict import Invocation, lines
    from streamgauge.results.folder import load_folder

    loaded = load_folder(folder, partial(reduced.reduce_result, selection=selection))
    reduced.require_counters(selection, loaded.results)
    history = tracking.track(
        loaded,
        ancestry,
        name=series,
        margin=fraction,
        commit_url=commit_url,
        use_pairing=not unpaired,
    )
    verdict = gate.decide(history)

    metric_flags = [f"--counter={counter}" for counter in counters or ()]
    if metric is not judging.Metric.real_time:
        metric_flags.append(f"--metric={metric.value}")
    invocation = Invocation(str(folder), ["--repo", str(repo)] if repo else [], metric_flags)
    failures = []
    if fail_on_regression or fail_on_inconclusive or fail_on_drift:
        failures = verdict.failures(inconclusive=fail_on_inconclusive, drift=fail_on_drift)
        if form is not Format.text:  # The log must show why the check passed or failed.
            note(" ".join(lines(history, verdict, invocation)))
    judging.show(build(history, verdict, invocation), form, output, failures)
