"""`streamgauge track`."""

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
            help="Exit with status 1 if the newest commit is slower or has a new failure.",
        ),
    ] = False,
) -> None:
    """Find the commits at which a case became slower or faster."""
    fraction = judging.fraction("--margin", margin)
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
    from streamgauge.analysis.track import tracking
    from streamgauge.render.track.output import build
    from streamgauge.render.track.sentences import verdict
    from streamgauge.results.folder import load_each

    runs, warnings = load_each(folder, reduced.reduce_result)
    history = tracking.track(
        runs, ancestry, name=series, margin=fraction, commit_url=commit_url, warnings=warnings
    )
    if fail_on_regression and form is not Format.text:
        # The log must show it if the check passed only because there was too little history.
        note(" ".join(verdict(history)))
    judging.show(build(history), form, output, history.regressions if fail_on_regression else [])
