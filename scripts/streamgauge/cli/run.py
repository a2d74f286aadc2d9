"""`streamgauge run`."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from streamgauge.cli import programs
from streamgauge.cli.devices import ALL, chosen_devices
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries, slurm
from streamgauge.measure.devices import list_devices
from streamgauge.measure.listing import compile_filter
from streamgauge.measure.pace import DEFAULT, QUICK
from streamgauge.measure.record import Record
from streamgauge.measure.run import Run, default_folder, require_cases
from streamgauge.measure.serve import CASE_LIMIT
from streamgauge.render.report import notices
from streamgauge.render.report.subject import MOST_SUBJECTS, subjects
from streamgauge.render.terminal import note, progress
from streamgauge.results.read import load
from streamgauge.results.write import prepare_folder

EXAMPLE = "streamgauge run --device cuda:0 --quick --output results"

PYTHON_CASES = (sys.executable, "-m", "streamgauge.measure.python_layers")


def run(
    devices: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            metavar="D",
            help=f"Such as cuda:0, or {ALL}; repeatable. Default: a GPU, else host:0.",
        ),
    ] = None,
    plugins: programs.Plugins = None,
    pattern: programs.Filter = "",
    quick: Annotated[bool, typer.Option("--quick", help="A first look, in seconds.")] = False,
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help=f"Samples of every case. Default: up to {DEFAULT['gpu'].rounds} on a GPU, "
            f"{DEFAULT['cpu'].rounds} on a CPU; quick: {QUICK.rounds}.",
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: a fresh, dated folder.")
    ] = None,
    python: Annotated[
        bool, typer.Option("--python", help="Also measure calls from Python and PyTorch.")
    ] = False,
    profile: Annotated[
        bool,
        typer.Option("--profile", help="Only run a few warmed iterations, under your profiler."),
    ] = False,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the rule checks.")] = False,
    case_timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0.001, max=86400, help="Until a case counts as hung."),
    ] = CASE_LIMIT,
) -> None:
    """Check the rules, measure every case, and write a report."""
    compile_filter(pattern)
    named, loading = devices or [], programs.plugin_flags(plugins)
    bench = [binaries.find(binaries.BENCH), *loading]
    if profile:
        _profile(
            bench, named, pattern, {"output": output, "processes": processes, "python": python}
        )
    checker = None if no_check else [binaries.find(binaries.CHECK), *loading]
    task = slurm.current_task()
    names, why_no_gpu = chosen_devices(named, loading, task)
    facts = {"why_no_gpu": why_no_gpu, **(task.facts if task else {})}
    plan = functools.partial(
        Run,
        pace=QUICK if quick else None,
        programs=[bench, *([[*PYTHON_CASES, *loading]] if python else [])],
        processes=processes,
        pattern=pattern,
        case_limit=case_timeout,
        facts=facts,
    )
    runs, unusable = _planned(plan, names, required=named if ALL in named else names)
    require_cases(runs, pattern)
    if task:
        task.refuse_others([each.device for each in runs], list_devices(loading))
    if len(os.sched_getaffinity(0)) == 1:
        advice = "use --cpus-per-task" if task else "give it more"
        note(f"warning: on one core, a case's threads wait for each other; {advice}")

    folder = prepare_folder(output) if output else default_folder()
    prefix = f"{task.name}-" if task else ""
    records = [each.record for each in runs]
    for device, why in unusable.items():
        note(f"{device}: cannot be used: {why}")
        records.append(Record(device, {}, facts | {"incomplete": why}))
        records[-1].save(folder, prefix)
    for each in runs:
        _carry_out(each, checker, folder, prefix)
    # Tasks share the folder, but not a report.
    _conclude([r.path for r in records if r.path], folder / task.name if task else folder)


def _profile(
    bench: list[str], devices: Sequence[str], pattern: str, others: dict[str, object]
) -> NoReturn:
    """Becomes the binary, so that the profiler sees one process and nothing else."""
    if given := [flag for flag, value in others.items() if value]:
        raise StreamgaugeError(f"--profile runs one process and saves nothing; drop --{given[0]}")
    if devices[1:] or ALL in devices:
        raise StreamgaugeError("--profile runs one process; name one device")
    chosen = [f"--device={device}" for device in devices]
    programs.become([*bench, "--profile", *chosen, *([f"--filter={pattern}"] if pattern else [])])


def _planned(
    plan: Callable[[str], Run], devices: Sequence[str], required: Sequence[str]
) -> tuple[list[Run], dict[str, str]]:
    """A run for each device that starts, and why each other does not."""
    runs, unusable = {}, {}
    for device in devices:
        try:
            each = plan(device)
            runs[each.device] = each  # "cuda" and "cuda:0" are one
        except StreamgaugeError as error:
            if device in required:
                raise
            unusable[device] = str(error)
    if not runs:
        raise StreamgaugeError(unusable[devices[0]])
    return list(runs.values()), unusable


def _carry_out(each: Run, checker: Sequence[str] | None, folder: Path, prefix: str) -> None:
    if checker:
        note(f"{each.device}: checking the rules")
        each.check(checker)
    try:
        with (
            progress(f"{each.device}: measuring") as advance,
            contextlib.closing(each.measure(folder, prefix)) as steps,
        ):
            for step in steps:
                advance(step.done, step.case)
                if step.error is not None:
                    note(f"{each.device}: {step.case} failed: {step.error}")
    finally:
        if each.record.path:
            note(f"{each.device}: saved {each.record.path}")


def _conclude(files: Sequence[Path], folder: Path) -> None:
    """More devices than a report holds get further reports, in folders of their own."""
    from streamgauge.render.report.output import print_summary, write_report

    starts = range(0, len(files), MOST_SUBJECTS)
    reports = [subjects([load(file) for file in files[n : n + MOST_SUBJECTS]]) for n in starts]
    shown = [subject for report in reports for subject in report]
    try:  # first, so that a closed pipe costs nothing
        indexes = [
            write_report(report, folder / f"report-{n}" if n > 1 else folder)
            for n, report in enumerate(reports, 1)
        ]
    except StreamgaugeError:  # and a full disk only the report
        print_summary(shown)
        raise
    print_summary(shown)
    print(*reversed(indexes), sep="\n")
    if notices.failures(shown):
        raise typer.Exit(2)
    if any(check.status == "fail" for subject in shown for check in subject.result.checks):
        raise typer.Exit(1)
