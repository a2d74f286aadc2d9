"""`streamgauge report`."""

from pathlib import Path
from typing import Annotated

import typer

from streamgauge.measure.suite import default_folder
from streamgauge.render.report import notices
from streamgauge.render.report.device import check_device_count, measured_devices
from streamgauge.render.terminal import note
from streamgauge.results.read import load_devices, result_files

EXAMPLE = "streamgauge report results/cuda-0.json results/host-0.json --output report"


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
) -> None:
    """Write a report from up to eight result files."""
    paths = [path for file in files for path in result_files(file)]
    check_device_count(len(paths))
    shown = measured_devices([result for path in paths for result in load_devices(path)])
    for line in notices.failures(shown) + notices.cautions(shown):
        note(line)

    from streamgauge.render.report.output import write_report  # Loading Matplotlib is slow.

    print(write_report(shown, output or default_folder()))
