"""`streamgauge check`."""

from typing import Annotated

import typer

from streamgauge.child import replace_process
from streamgauge.cli import options
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.device_choice import ALL, choose_devices, reject_empty_device
from streamgauge.measure.programs import rules_command
from streamgauge.measure.serve import CASE_TIMEOUT
from streamgauge.render.labels import no_gpu
from streamgauge.render.terminal import note

EXAMPLE = "streamgauge check --device cuda:0 --filter order"


def check(
    device: Annotated[
        str | None,
        typer.Option(
            metavar="D", help="Device to check, such as cuda:0. Default: a GPU, or else host:0."
        ),
    ] = None,
    rules: options.Rules = None,
    plugins: options.Plugins = None,
    form: options.Format = options.TextOrJson.text,
    patterns: Annotated[
        list[str] | None,
        typer.Option(
            "--filter",
            metavar="RE",
            help="Check only rules that match this regular expression. Can be repeated.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Seed of the random program, to reproduce a result."),
    ] = None,
    allow_faults: Annotated[
        bool,
        typer.Option("--allow-faults", help="Also run rules that cause GPU faults on purpose."),
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Repeat the rules under load for several minutes.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Print every rule, and not only the failures.")
    ] = False,
) -> None:
    """Check that streams and events behave correctly.

    A rule is one test of their semantics. The exit status is 1 if a rule fails.
    """
    if device == ALL:
        raise StreamgaugeError("check takes one device; use `run --device all` to check them all")
    reject_empty_device([device])
    checker, plugin_flags = rules_command(rules, CASE_TIMEOUT), options.plugin_flags(plugins)
    if rules is None:  # Another program may have other back ends, so it chooses its own default.
        choice = choose_devices([] if device is None else [device], plugin_flags)
        device = choice.names[0]
        if choice.why_no_gpu:
            note(no_gpu(device, choice.why_no_gpu))
    pattern = options.any_of(patterns)
    values = {"device": device, "format": form.value, "filter": pattern, "seed": seed}
    flags = [f"--{name}={value}" for name, value in values.items() if value not in (None, "")]
    switches = {"--allow-faults": allow_faults, "--thorough": thorough, "--verbose": verbose}
    replace_process([*checker, *plugin_flags, *flags, *(s for s, on in switches.items() if on)])
