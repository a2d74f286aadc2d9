"""`streamgauge run`."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli.devices import default_device
from streamgauge.measure.run import DEFAULT, QUICK, Run, default_folder
from streamgauge.measure.serve import CASE_LIMIT
from streamgauge.render import notices
from streamgauge.render.subject import check_room, subjects
from streamgauge.render.terminal import note, progress
from streamgauge.results.read import load
from streamgauge.results.write import prepare_folder


def run(
    devices: Annotated[
        list[str] | None,
        typer.Option(
            "--device", metavar="D", help="Such as cuda:0; repeatable. Default: a GPU, else host:0."
        ),
    ] = None,
    pattern: Annotated[
        str | None, typer.Option("--filter", metavar="RE", help="Only cases whose name matches.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A first look, in seconds.")] = False,
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help=f"Samples of each case. Default: {DEFAULT['gpu'].processes} on a GPU, "
            f"{DEFAULT['cpu'].processes} on a CPU; quick: {QUICK.processes}.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: a fresh, dated folder.")
    ] = None,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the rule checks.")] = False,
    case_timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.001, max=86400, help="Until a case counts as hung."),
    ] = CASE_LIMIT,
) -> None:
    """Check the rules, measure every case, and write a report."""
    why_no_gpu = None
    if not devices:
        device, why_no_gpu = default_device()
        devices = [device]
    planned = [
        Run(
            device,
            QUICK if quick else None,
            processes=processes,
            pattern=pattern,
            case_limit=case_timeout,
            why_no_gpu=why_no_gpu,
        )
        for device in devices
    ]
    runs = {each.device: each for each in planned}.values()  # "cuda" and "cuda:0" are one
    check_room(len(runs))
    folder = prepare_folder(output) if output else default_folder()
    for each in runs:
        if not no_check:
            note(f"{each.device}: checking the rules")
            each.check()
        _measure(each, folder)
    shown = subjects([load(each.path) for each in runs if each.path])

    from streamgauge.render.report import print_summary, write_report

    index = write_report(shown, folder)  # first, so that a closed pipe costs nothing
    print_summary(shown)
    print(index)
    if notices.failures(shown):
        raise typer.Exit(2)
    if any(check.status == "fail" for subject in shown for check in subject.result.checks):
        raise typer.Exit(1)


def _measure(each: Run, folder: Path) -> None:
    title = f"{each.device}: measuring"
    try:
        with (
            progress(title, len(each.names) * each.processes) as advance,
            contextlib.closing(each.measure(folder)) as steps,
        ):
            for step in steps:
                advance(step.case)
                if step.error is not None:
                    note(f"{each.device}: {step.case} failed: {step.error}")
    finally:
        if each.path:
            note(f"{each.device}: saved {each.path}")
