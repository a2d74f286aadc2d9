"""`streamgauge check`."""

import enum
import os
import signal
from typing import Annotated

import typer

from streamgauge.cli.devices import default_device
from streamgauge.measure import binaries


class Format(str, enum.Enum):
    text = "text"
    json = "json"


def check(
    device: Annotated[
        str | None, typer.Option(metavar="D", help="Such as cuda:0. Default: a GPU, else host:0.")
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="Of standard output.")] = Format.text,
    pattern: Annotated[
        str | None, typer.Option("--filter", metavar="RE", help="Only rules whose id matches.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Of the random program, to repeat it.")
    ] = None,
    allow_faults: Annotated[
        bool, typer.Option("--allow-faults", help="Also run rules that fault the GPU on purpose.")
    ] = False,
) -> None:
    """Check that streams and events behave. Exits with 1 if a rule fails."""
    checker = binaries.find(binaries.CHECK)
    if not device:
        device, _ = default_device()
    options = {"device": device, "format": form.value, "filter": pattern, "seed": seed}
    flags = [f"--{name}={value}" for name, value in options.items() if value not in (None, "")]
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(checker, [checker, *flags, *(["--allow-faults"] if allow_faults else [])])
