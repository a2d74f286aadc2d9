"""The options that the commands which build commits share."""

import contextlib
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.errors import StreamgaugeError
from streamgauge.git import builds
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.render.terminal import note

Repo = Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the current repository.")]
Build = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="Builds a checkout. Default: streamgauge's own build."),
]
Bench = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="The Google Benchmark binary, from a checkout's top."),
]
Device = Annotated[
    str | None, typer.Option(metavar="D", help="For streamgauge-bench, such as cuda:0.")
]
BuildTimeout = Annotated[
    float,
    typer.Option(metavar="SECONDS", min=0.001, max=604800, help="Until a build counts as failed."),
]


def builds_of(
    repository: Repository,
    newest: Commit,
    build: str | None,
    bench: str | None,
    device: str | None,
    plugin_flags: Sequence[str],
    limit: float,
    *,
    checker: bool = False,
) -> contextlib.AbstractContextManager[builds.Builds]:
    if None in (build, bench) and not builds.is_ours(repository, newest):
        raise StreamgaugeError(
            f"{repository.root} is not streamgauge's repository; give both --build and --bench"
        )
    if device == "":
        raise StreamgaugeError("--device is empty; `streamgauge devices` lists the names")
    for flag, command in (("--build", build), ("--bench", bench)):
        if re.search(re.escape(str(repository.root)) + r"(?![\w.-])", command or ""):
            note(f"warning: {flag} names your own tree, which is the same for every commit")
    recipe = builds.Recipe(
        builds.our_build(device, checker=checker) if build is None else build,
        (
            *(words(builds.OUR_BENCH if bench is None else bench)),
            *([f"--device={device}"] if device else []),
            *plugin_flags,
        ),
        limit,
    )
    return builds.throwaway(repository, recipe, note)


def words(command: str) -> list[str]:
    """Split as a shell would, but run without one. `X=1 program` means `env X=1 program`."""
    try:
        split = shlex.split(command)
    except ValueError as error:
        raise StreamgaugeError(f"cannot split the command {command!r}: {error}") from None
    if not split:
        raise StreamgaugeError("a command is empty; give a benchmark binary and its flags")
    name, equals, _ = split[0].partition("=")
    return ["env", *split] if equals and name.isidentifier() else split
