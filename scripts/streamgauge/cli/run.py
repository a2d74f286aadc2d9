"""`streamgauge run`."""

import contextlib
import os
from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli.devices import default_device
from streamgauge.measure import slurm
from streamgauge.measure.devices import list_devices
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
    task = slurm.current_task()
    why_no_gpu = None
    if not devices:
        devices, why_no_gpu = _default_devices(task)
    planned = [
        Run(
            device,
            QUICK if quick else None,
            processes=processes,
            pattern=pattern,
            case_limit=case_timeout,
            why_no_gpu=why_no_gpu,
            facts=task.facts if task else None,
        )
        for device in devices
    ]
    runs = {each.device: each for each in planned}.values()  # "cuda" and "cuda:0" are one
    check_room(len(runs))
    if task:
        task.refuse_others([each.device for each in runs], list_devices())
        if len(os.sched_getaffinity(0)) == 1:
            note("warning: on one core, a case's threads wait for each other; use --cpus-per-task")
    folder = prepare_folder(output) if output else default_folder()
    for each in runs:
        if not no_check:
            note(f"{each.device}: checking the rules")
            each.check()
        _measure(each, folder, f"{task.name}-" if task else "")
    shown = subjects([load(each.path) for each in runs if each.path])

    from streamgauge.render.report import print_summary, write_report

    # First, so that a closed pipe costs nothing. Tasks share the folder, but not a report.
    index = write_report(shown, folder / task.name if task else folder)
    print_summary(shown)
    print(index)
    if notices.failures(shown):
        raise typer.Exit(2)
    if any(check.status == "fail" for subject in shown for check in subject.result.checks):
        raise typer.Exit(1)


def _default_devices(task: slurm.Task | None) -> tuple[list[str], str | None]:
    """And why they are not GPUs."""
    if not task:
        device, why_no_gpu = default_device()
        return [device], why_no_gpu
    if gpus := task.gpus(list_devices()):
        return gpus, None
    note(notices.no_gpu("host:0", slurm.NO_GPU))
    return ["host:0"], slurm.NO_GPU


def _measure(each: Run, folder: Path, prefix: str) -> None:
    title = f"{each.device}: measuring"
    try:
        with (
            progress(title, len(each.names) * each.processes) as advance,
            contextlib.closing(each.measure(folder, prefix)) as steps,
        ):
            for step in steps:
                advance(step.case)
                if step.error is not None:
                    note(f"{each.device}: {step.case} failed: {step.error}")
    finally:
        if each.path:
            note(f"{each.device}: saved {each.path}")
