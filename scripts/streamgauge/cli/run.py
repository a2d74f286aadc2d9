"""`streamgauge run`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from streamgauge.child import replace_process
from streamgauge.cli import health, options
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import slurm
from streamgauge.measure.benchmark import compile_filter
from streamgauge.measure.device_choice import ALL, DeviceChoice, choose_devices
from streamgauge.measure.programs import bench_program, rules_command
from streamgauge.measure.run_schedule import DEFAULT, QUICK
from streamgauge.measure.serve import CASE_TIMEOUT
from streamgauge.measure.suite import RunOptions, list_cases, run_suite
from streamgauge.render.formats import Format
from streamgauge.render.labels import no_gpu
from streamgauge.render.report import case_list
from streamgauge.render.terminal import note, progress
from streamgauge.results.read import load

EXAMPLE = """\
streamgauge run --device cuda:0 --quick --output results
streamgauge run --baseline known-good --fail-on-regression
streamgauge run --bench build/my_bench --output results"""


def run(
    devices: Annotated[
        list[str] | None,
        typer.Option(
            "--device",
            metavar="D",
            help=f"Device to measure, such as cuda:0, or '{ALL}'. Can be repeated. "
            "Default: a GPU, or else host:0.",
        ),
    ] = None,
    bench: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Measure this program instead of the built-in cases. It must link Google "
            "Benchmark or streamgauge::bench_main. Rules are then checked only with --rules.",
        ),
    ] = None,
    rules: options.Rules = None,
    plugins: options.Plugins = None,
    patterns: options.Filter = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="List the selected cases, and measure nothing.")
    ] = False,
    quick: options.Quick = False,
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Samples per case, each from a fresh process. "
            f"Default: up to {DEFAULT['gpu'].rounds} on a GPU, {DEFAULT['cpu'].rounds} on a CPU, "
            f"or {QUICK.rounds} with --quick.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Folder for the results and the report. Default: a new folder named by date.",
        ),
    ] = None,
    baseline: health.Baseline = None,
    fail_on_regression: health.FailOnRegression = False,
    fail_on_inconclusive: health.FailOnInconclusive = False,
    form: options.Format = options.TextOrJson.text,
    verbose: health.Verbose = False,
    python: Annotated[
        bool, typer.Option("--python", help="Also measure calls from Python and PyTorch.")
    ] = False,
    profile: Annotated[
        bool,
        typer.Option(
            "--profile",
            help="Run a few iterations in one process, for use under a profiler. Saves nothing.",
        ),
    ] = False,
    no_check: Annotated[bool, typer.Option("--no-check", help="Skip the rule checks.")] = False,
    case_timeout: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            min=0.001,
            max=86400,
            help="How long a case may overrun before it counts as hung.",
        ),
    ] = CASE_TIMEOUT,
) -> None:
    """Check the rules, measure every case, and write a report.

    A rule tests the semantics of streams and events. A case is one benchmark.
    """
    pattern = options.any_of(patterns)
    compile_filter(pattern)
    flags = options.plugin_flags(plugins)
    if rules is not None and no_check:
        raise StreamgaugeError("--no-check skips the rules that --rules names; drop one of them")
    judges = (
        baseline or fail_on_regression or fail_on_inconclusive or form is options.TextOrJson.json
    )
    if judges and (list_only or profile):
        raise StreamgaugeError(
            f"--{'list' if list_only else 'profile'} gives no results to judge; "
            "drop --baseline, the --fail-on flags and --format json"
        )
    reporting = health.Reporting(health.load_baseline(baseline), form, verbose)
    program = bench_program(bench, case_timeout)
    if program.is_plain:
        _reject_for_plain(device=devices, plugin=plugins, python=python, profile=profile)
    if profile and not list_only:
        conflicts = {"output": output, "processes": processes, "python": python, "rules": rules}
        _profile([*program.command, *flags], devices or [], pattern, conflicts)
    has_rules = rules is not None or bench is None
    checks = has_rules and not (no_check or list_only)
    checker = rules_command(rules, case_timeout) if checks else None
    task, choice = slurm.current_task(), DeviceChoice([])
    if not program.is_plain:
        choice = choose_devices(devices or [], flags, task, program.command)
    if choice.why_no_gpu:
        note(no_gpu(choice.names[0], choice.why_no_gpu))
    settings = RunOptions(
        program, flags, pattern, quick, processes, python, checker, case_timeout, output
    )
    if list_only:
        print(Format.text.render(case_list.build(list_cases(choice, settings))), end="")
        return
    files, folder = run_suite(choice, task, settings, note, progress)
    results = [load(file) for file in files]
    shown = reporting.report(results, folder)
    problems = {finding.kind for device in shown for finding in device.health.findings}
    if problems & {"incomplete", "case_failed"}:
        raise typer.Exit(2)
    if fail_on_regression or fail_on_inconclusive:
        health.apply_gate(shown, strict=fail_on_inconclusive)
    if "rule_failed" in problems:
        raise typer.Exit(1)


def _reject_for_plain(**flags: object) -> None:
    if given := [flag for flag, value in flags.items() if value]:
        advice = ", and choose a GPU with CUDA_VISIBLE_DEVICES" if given[0] == "device" else ""
        raise StreamgaugeError(
            f"--{given[0]} does not apply to a plain Google Benchmark program; drop it{advice}"
        )


def _profile(
    command: Sequence[str], devices: Sequence[str], pattern: str, conflicts: Mapping[str, object]
) -> NoReturn:
    """Replaces this process with the benchmark, so that the profiler sees only that process."""
    if given := [flag for flag, value in conflicts.items() if value]:
        raise StreamgaugeError(f"--profile runs one process and saves nothing; drop --{given[0]}")
    if devices[1:] or ALL in devices:
        raise StreamgaugeError("--profile runs one process; name one device")
    flags = [f"--device={device}" for device in devices]
    flags += [f"--filter={pattern}"] if pattern else []
    replace_process([*command, "--profile", *flags])
