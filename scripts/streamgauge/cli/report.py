"""`streamgauge report`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.cli import health, options
from streamgauge.measure.suite import default_folder
from streamgauge.results.read import load_devices, result_files
from streamgauge.results.sides import require_times

EXAMPLE = """\
streamgauge report results/cuda-0.json results/host-0.json --output report
streamgauge report results --baseline known-good --fail-on-regression"""


def report(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Result files, or folders that contain them."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Folder for the report. Default: a new folder named by date."
        ),
    ] = None,
    baseline: health.Baseline = None,
    fail_on_regression: health.FailOnRegression = False,
    fail_on_inconclusive: health.FailOnInconclusive = False,
    form: options.Format = options.TextOrJson.text,
    verbose: health.Verbose = False,
) -> None:
    """Write a report from up to eight result files."""
    from streamgauge.render.report.device import check_device_count

    paths = [path for file in files for path in result_files(file)]
    check_device_count(len(paths))
    results = [result for path in paths for result in load_devices(path)]
    check_device_count(len(results))
    require_times(results)
    reporting = health.Reporting(health.load_baseline(baseline), form, verbose, text_to_stderr=True)
    shown = reporting.report(results, output or default_folder())
    if fail_on_regression or fail_on_inconclusive:
        health.apply_gate(shown, strict=fail_on_inconclusive)
