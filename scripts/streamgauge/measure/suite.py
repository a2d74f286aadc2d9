"""The work of `streamgauge run`: checks and measures several devices, one after another."""

import contextlib
import datetime
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.device_choice import DeviceChoice
from streamgauge.measure.devices import list_devices
from streamgauge.measure.machine_context import describe_machine
from streamgauge.measure.programs import BenchProgram
from streamgauge.measure.result_file import ResultFile
from streamgauge.measure.run import BaseRun, PlainRun, Run, require_cases
from streamgauge.measure.run_schedule import QUICK
from streamgauge.measure.slurm import Task
from streamgauge.measure.working_tree import commit_context
from streamgauge.results import write
from streamgauge.results.model import Case

PYTHON_CASES = (sys.executable, "-m", "streamgauge.measure.python_layers")

# Takes a title. Yields a function to call with the fraction done and the current case.
ProgressBar = Callable[[str], contextlib.AbstractContextManager[Callable[[float, str], None]]]


@dataclass(frozen=True, slots=True)
class RunOptions:
    bench: BenchProgram
    plugin_flags: Sequence[str]
    pattern: str
    quick: bool
    processes: int | None
    python: bool
    checker: Sequence[str] | None  # The command that checks the rules, if they are checked.
    case_timeout: float
    output: Path | None


def list_cases(devices: DeviceChoice, options: RunOptions) -> dict[str, list[Case]]:
    """Returns the cases that the filter selects, by device, including those that are skipped."""
    runs, _ = _prepare_runs(devices, options, {})
    cases = {run.name: list(run.cases.values()) for run in runs}
    if not any(cases.values()):
        require_cases(cases, options.pattern, _listing_command(options.bench))
    return cases


def run_suite(
    devices: DeviceChoice,
    task: Task | None,
    options: RunOptions,
    log: Callable[[str], None],
    progress: ProgressBar,
) -> tuple[list[Path], Path]:
    """Returns the result files, one for each device, and the folder for their report."""
    bench = options.bench
    context = {"why_no_gpu": devices.why_no_gpu, **(task.context if task else {})}
    runs, unusable = _prepare_runs(devices, options, context)
    cases = {run.name: run.cases.values() for run in runs}
    require_cases(cases, options.pattern, _listing_command(bench))
    if task and bench.is_plain:  # A CUDA program uses the first GPU unless it chooses another.
        if not any(word.startswith("CUDA_VISIBLE_DEVICES=") for word in bench.command):
            task.require_own_gpus(["cuda:0"], list_devices(), "set CUDA_VISIBLE_DEVICES in --bench")
    elif task:
        task.require_own_gpus(list(cases), list_devices(options.plugin_flags, bench.command))
    for run in runs:
        run.file.defaults = describe_machine(bench.command, log) if bench.is_plain else {}
        run.file.default_commit = commit_context() if bench.given else {}
    if len(os.sched_getaffinity(0)) == 1 and not bench.is_plain:
        advice = "use --cpus-per-task" if task else "run with more cores"
        log(f"warning: on one core, a case's threads wait for each other; {advice}")

    folder = write.prepare_folder(options.output) if options.output else default_folder()
    prefix = f"{task.name}-" if task else ""
    files = [run.file for run in runs]
    for device, reason in unusable.items():
        log(f"{device}: cannot be used: {reason}")
        files.append(ResultFile(device, {}, context | {"incomplete": reason}))
        files[-1].save(folder, prefix)
    for run in runs:
        if options.checker:
            log(f"{run.name}: checking the rules")
            run.check([*options.checker, *options.plugin_flags])
        try:
            with (
                progress(f"{run.name}: measuring") as advance,
                contextlib.closing(run.measure(folder, prefix)) as steps,
            ):
                for step in steps:
                    advance(step.done, step.case)
                    if step.reply.error is not None:
                        log(f"{run.name}: {step.case} failed: {step.reply.error}")
        finally:
            if run.file.path:
                log(f"{run.name}: saved {run.file.path}")
    # Slurm tasks share the folder for their results, but each has its own report.
    return [file.path for file in files if file.path], folder / task.name if task else folder


def _prepare_runs(
    devices: DeviceChoice, options: RunOptions, context: Mapping[str, str | None]
) -> tuple[Sequence[BaseRun], dict[str, str]]:
    """Returns a run for each device that starts, and the error of each device that does not."""
    schedule = QUICK if options.quick else None
    if options.bench.is_plain:
        plain = PlainRun(
            options.bench.command,
            schedule,
            processes=options.processes,
            pattern=options.pattern,
            case_timeout=options.case_timeout,
            context=context,
        )
        return [plain], {}
    programs = [options.bench.command, *([PYTHON_CASES] if options.python else [])]
    runs, unusable = {}, {}
    for device in devices.names:
        try:
            run = Run(
                device,
                schedule,
                programs=[[*program, *options.plugin_flags] for program in programs],
                processes=options.processes,
                pattern=options.pattern,
                case_timeout=options.case_timeout,
                context=context,
            )
            runs[run.device] = run  # "cuda" and "cuda:0" are the same device.
        except StreamgaugeError as error:
            if device not in devices.optional:
                raise
            unusable[device] = str(error)
    if not runs:
        raise StreamgaugeError(unusable[devices.names[0]])
    return list(runs.values()), unusable


def _listing_command(bench: BenchProgram) -> str:
    if bench.given:
        return shlex.join(["streamgauge", "run", "--bench", bench.given, "--list"])
    return f"{binaries.BENCH} --list"


def default_folder() -> Path:
    """Creates a dated folder: in reports/local of a checkout, or else in ./streamgauge-results."""
    in_checkout = (binaries.ROOT / "pyproject.toml").is_file()  # A bundle has no such file.
    parent = binaries.ROOT / "reports" / "local" if in_checkout else Path("streamgauge-results")
    return write.create_folder(parent / f"{datetime.datetime.now():%Y-%m-%d-%H%M%S}")
