"""The options and the output that `run` and `report` share."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamgauge.cli.options import TextOrJson
from streamgauge.errors import StreamgaugeError
from streamgauge.render.formats import Format
from streamgauge.render.terminal import note
from streamgauge.results.model import Result
from streamgauge.results.sides import load_runs, require_times

if TYPE_CHECKING:
    from streamgauge.render.report.device import MeasuredDevice

Baseline = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE_OR_DIR",
        help="Judge the times against this known-good run. Default: a built-in reference.",
    ),
]
FailOnRegression = Annotated[
    bool,
    typer.Option(
        "--fail-on-regression",
        help="Exit with status 1 if a case is slower than its reference, a case or rule fails, "
        "the run is incomplete, or a key cost or every case could not be compared.",
    ),
]
FailOnInconclusive = Annotated[
    bool,
    typer.Option(
        "--fail-on-inconclusive",
        help="Like --fail-on-regression, but also fail if there is no verdict.",
    ),
]
Verbose = Annotated[bool, typer.Option("--verbose", help="Print the table of all cases.")]


def load_baseline(path: Path | None) -> list[Result]:
    """Rejects an unusable baseline now, so that no measurement is wasted on it."""
    if not path:
        return []
    from streamgauge.analysis.compare.changes import check_one_machine

    runs = load_runs(path)
    require_times(runs)
    for run in runs:
        if run.context.incomplete or run.is_truncated:
            raise StreamgaugeError(f"{run.source}: is incomplete, so it cannot be a baseline")
    for device in {run.context.device for run in runs}:
        check_one_machine(str(path), [run for run in runs if run.context.device == device])
    if not any(case.samples for run in runs for case in run.cases.values()):
        raise StreamgaugeError(f"{path}: has no measured case, so it cannot be a baseline")
    return runs


@dataclass(frozen=True, slots=True)
class Reporting:
    baseline: Sequence[Result]
    form: TextOrJson
    verbose: bool
    text_to_stderr: bool = False  # Standard output then holds only the path of the report.

    def report(self, results: Sequence[Result], folder: Path) -> "list[MeasuredDevice]":
        """If the devices do not fit in one report, further reports go into subfolders."""
        from streamgauge.render.report.device import MAX_DEVICES, measured_devices
        from streamgauge.render.report.output import write_report

        starts = range(0, len(results), MAX_DEVICES)
        groups = [measured_devices(results[n : n + MAX_DEVICES], self.baseline) for n in starts]
        shown = [device for group in groups for device in group]
        indexes: list[Path] = []
        try:  # Write the reports before printing, in case standard output is a closed pipe.
            for n, group in enumerate(groups, 1):
                indexes.append(write_report(group, folder / f"report-{n}" if n > 1 else folder))
        except StreamgaugeError:  # If the disk is full, still print the summary.
            if not self.text_to_stderr:
                self._print(shown, [])
            raise
        self._print(shown, indexes)
        return shown

    def _print(self, shown: "Sequence[MeasuredDevice]", indexes: Sequence[Path]) -> None:
        from streamgauge.render.report.output import summary

        document = summary(shown, verbose=self.verbose)
        for warning in document.warnings:
            note(f"warning: {warning}")
        if self.form is TextOrJson.json:
            data = {**document.data, "reports": list(map(str, indexes))}
            print(Format.json.render(replace(document, data=data)), end="")
            return
        print(Format.text.render(document), file=sys.stderr if self.text_to_stderr else None)
        for index in reversed(indexes):
            print(index)


def apply_gate(shown: "Sequence[MeasuredDevice]", *, strict: bool) -> None:
    """Implements --fail-on-regression, or --fail-on-inconclusive if `strict` is true."""
    from streamgauge.render.report.status import reasons

    failed = [
        device
        for device in shown
        if not (device.health.outcome == "no problem" if strict else device.health.passes_gate)
    ]
    for device in failed:
        note(f"failed: {device.label}: {reasons(device)}")
    if failed:
        raise typer.Exit(1)
