"""The reports and the terminal summary that end `streamgauge run`."""

from collections.abc import Sequence
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.render.report.device import MAX_DEVICES, MeasuredDevice, measured_devices
from streamgauge.render.report.output import print_summary, write_report
from streamgauge.results.model import Result


def report_run(results: Sequence[Result], folder: Path) -> list[MeasuredDevice]:
    """If the devices do not fit in one report, further reports go into subfolders."""
    starts = range(0, len(results), MAX_DEVICES)
    reports = [measured_devices(results[start : start + MAX_DEVICES]) for start in starts]
    shown = [device for report in reports for device in report]
    try:  # Write the reports before printing, in case standard output is a closed pipe.
        indexes = [
            write_report(report, folder / f"report-{n}" if n > 1 else folder)
            for n, report in enumerate(reports, 1)
        ]
    except StreamgaugeError:  # If the disk is full, still print the summary.
        print_summary(shown)
        raise
    print_summary(shown)
    print(*reversed(indexes), sep="\n")
    return shown
