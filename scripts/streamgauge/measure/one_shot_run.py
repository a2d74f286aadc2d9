"""A run of any Google Benchmark binary, in which each sample comes from a fresh process."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import replace

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.machine import cpu_model
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.rounds import Rounds
from streamgauge.measure.rows import Json
from streamgauge.measure.run_schedule import RunSchedule
from streamgauge.results.json_writer import encode_result

_FULL_LENGTH_CASES = 50  # With more cases than this, each sample is shortened in proportion.
_MIN_SECONDS = 0.001


def run_one_shot(
    command: Sequence[str], schedule: RunSchedule, pattern: str, context: Mapping[str, str]
) -> bytes:
    """Returns the content of a result file. Every case is in every round until it fails."""
    benchmark = OneShotBenchmark(command, pattern)
    rows: dict[str, list[Json]] = {name: [] for name in benchmark.cases}
    total = schedule.seconds * _FULL_LENGTH_CASES
    seconds = max(total / max(len(rows), _FULL_LENGTH_CASES), _MIN_SECONDS)
    schedule = replace(
        schedule, min_samples=schedule.rounds, seconds=seconds, max_non_core_seconds=seconds
    )
    for _, steps in Rounds([benchmark], schedule).processes():
        for step in steps:
            rows[step.case] += step.reply.rows
    if not any(rows.values()):
        raise StreamgaugeError(f"--filter {pattern!r} matches no case of {benchmark.label}")
    kernel = f"{platform.system()} {platform.release()} {platform.machine()}"
    defaults = {"repetition": "process", "kernel": kernel}
    return encode_result(
        defaults | benchmark.context | dict(context) | {"cpu_model": cpu_model()}, rows
    )
