"""`streamgauge check`."""

import enum
from typing import Annotated

import typer

from streamgauge.cli import programs
from streamgauge.cli.devices import ALL, chosen_devices
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries

EXAMPLE = "streamgauge check --device cuda:0 --filter order"


class Format(str, enum.Enum):
    text = "text"
    json = "json"


def check(
    device: Annotated[
        str | None, typer.Option(metavar="D", help="Such as cuda:0. Default: a GPU, else host:0.")
    ] = None,
    plugins: programs.Plugins = None,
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
    if device == ALL:
        raise StreamgaugeError("check takes one device; `run --device all` checks every one")
    checker, loading = binaries.find(binaries.CHECK), programs.plugin_flags(plugins)
    (device,), _ = chosen_devices([] if device is None else [device], loading)
    options = {"device": device, "format": form.value, "filter": pattern, "seed": seed}
    flags = [f"--{name}={value}" for name, value in options.items() if value not in (None, "")]
    programs.become([checker, *loading, *flags, *(["--allow-faults"] if allow_faults else [])])
