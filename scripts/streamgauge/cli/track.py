"""`streamgauge track`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import judging
from streamgauge.errors import StreamgaugeError
from streamgauge.git.ancestry import first_parents
from streamgauge.render.terminal import note


def track(
    folder: judging.Folder,
    repo: Annotated[
        Path | None,
        typer.Option(metavar="R", help="Order by this repository's first parents, not by date."),
    ] = None,
    branch: Annotated[
        str | None, typer.Option(metavar="REF", help="Whose ancestry to follow. Default: HEAD.")
    ] = None,
    series: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Join all hardware into one series of this name."),
    ] = None,
    margin: judging.Margin = "5",
    commit_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Link commits there; holds {commit}. Default: origin's."),
    ] = None,
    form: judging.FormatOption = judging.Format.text,
    output: judging.Output = None,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression", help="Exit 1 if the newest commit is slower or newly fails."
        ),
    ] = False,
) -> None:
    """Find the commits at which a case became slower or faster."""
    least = judging.fraction("--margin", margin)
    if branch and not repo:
        raise StreamgaugeError("--branch needs a repository; add --repo")
    if commit_url and not (
        commit_url.startswith(("http://", "https://")) and "{commit}" in commit_url
    ):
        raise StreamgaugeError(
            f"--commit-url {commit_url} is no pattern; give one like https://HOST/commit/{{commit}}"
        )
    ancestry = first_parents(repo, branch or "HEAD") if repo else None

    from streamgauge.analysis.statistics import reduced
    from streamgauge.analysis.track import tracking
    from streamgauge.render import tracking as render
    from streamgauge.render.tracking_words import verdict
    from streamgauge.results.folder import load_each

    found, warnings = load_each(folder, reduced.reduce_result)
    history = tracking.track(
        found, ancestry, name=series, margin=least, commit_url=commit_url, warnings=warnings
    )
    if fail_on_regression and form is not judging.Format.text:
        note(" ".join(verdict(history)))  # a gate that judged nothing must not pass in silence
    judging.show(history, render, form, output, history.regressions if fail_on_regression else [])
