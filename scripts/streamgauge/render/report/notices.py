"""Warnings about the quality and the circumstances of the measurements."""

from collections.abc import Iterator, Sequence

from streamgauge.analysis.report.rules import shortened
from streamgauge.analysis.statistics.summary import mixed_revisions
from streamgauge.render.numbers import short_list
from streamgauge.render.report.device import MeasuredDevice, merged_lines
from streamgauge.results.model import Result


def cautions(shown: Sequence[MeasuredDevice]) -> list[str]:
    runs = [run for device in shown for run in (device.result, *_baseline(device))]
    defects = [str(warning) for run in runs for warning in run.warnings]
    # A truncated result is a finding.
    reported = {finding.detail for s in shown for finding in s.health.of_kind("incomplete")}
    lines = [line for line in dict.fromkeys(defects) if line not in reported]
    lines += merged_lines(shown, _cautions)
    if mixed := mixed_revisions([device.result for device in shown]):
        lines.append(
            f"Do not compare {short_list(mixed)} across these files: the case revisions differ."
        )
    return lines


def _baseline(device: MeasuredDevice) -> Sequence[Result]:
    return device.health.speed.runs if device.health.speed.kind == "baseline" else ()


def _cautions(device: MeasuredDevice) -> Iterator[str]:
    result = device.result
    if device.sample_count == 1:
        yield "Each case was measured once, so its uncertainty is unknown."
    elif device.sample_count and not result.sample_is_process:
        yield "All repetitions come from one process, so the ranges understate the uncertainty."
    if device.sample_count > 1 and any(time.count == 1 for time in device.times.values()):
        yield "Some cases were measured only once, so their uncertainty is unknown."
    if noisy := [name for name, time in device.times.items() if time.is_noisy]:
        yield f"The samples of {short_list(noisy)} vary widely. The machine may have been busy."
    if rules := shortened(result):
        yield (
            f"A time limit cut {short_list(rules)} short. "
            "For more rounds, run streamgauge check --thorough."
        )
    yield from _gpu_modes(result)


def _gpu_modes(result: Result) -> Iterator[str]:
    """These settings may be intended, so they are not findings."""
    contexts = result.contexts
    if any(each.mps for each in contexts):
        yield "The GPU was shared through MPS, which changes how work is queued and overlaps."
    if any(each.display_watchdog for each in contexts):
        yield (
            "The GPU drives a display. The display's work can delay kernels, and its watchdog "
            "limits every gate to 1 s."
        )
    if any(each.confidential_computing for each in contexts):
        yield (
            "Confidential computing was on, which encrypts copies and makes launches and "
            "synchronization slower."
        )
    if any(each.persistence_mode_off for each in contexts):
        yield (
            "Persistence mode was off, so a process may have to initialize the GPU before its "
            "first call. That time is not part of create/context."
        )
