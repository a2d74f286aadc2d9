"""Adds Google Benchmark's flags to a user's command, to list its cases or to measure some.

Google Benchmark uses the last occurrence of a flag, and prefers a flag to a BENCHMARK_ variable.
"""

import bisect
import contextlib
import math
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from streamgauge.child import Environment, capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import START_TIMEOUT

NO_MATCH = "Failed to match any benchmarks"
# Google Benchmark runs a case several times to find an iteration count that lasts long enough.
_SEARCH_FACTOR = 4


def sample_command(
    command: Sequence[str], run_names: Sequence[str], out: Path, seconds: float, repetitions: int
) -> list[str]:
    """Measures the cases into the JSON file `out`. The command's own lengths take precedence."""
    lengths = {
        "--benchmark_min_time": f"{max(seconds, 1e-6):.6f}",  # Every version accepts no unit.
        "--benchmark_repetitions": 1 if sets_flag(command, "--benchmark_min_time") else repetitions,
    }
    return [
        *_with_output(command, "json", out),  # The console format would also print to stderr.
        *(f"{flag}={value}" for flag, value in lengths.items() if not sets_flag(command, flag)),
        f"--benchmark_filter={'|'.join(f'^{_escape(name)}$' for name in run_names)}",
        "--benchmark_report_aggregates_only=false",
    ]


def list_cases(
    command: Sequence[str], environment: Environment = (), timeout: float = START_TIMEOUT
) -> list[str]:
    """Returns the run names in the program's order, without a banner that it prints before them.

    A line after them that differs on each start is returned too. Measuring it gives NO_MATCH.
    """
    label = shlex.join(command)
    if sets_flag(command, "--benchmark_out"):
        raise StreamgaugeError(
            f"remove --benchmark_out from {label}; the program is started many times, "
            "so use --output to keep the results"
        )
    # Versions after 1.9.5 print the list in --benchmark_format.
    listing = [*_with_output(command, "console", Path("/dev/null")), "--benchmark_list_tests=true"]
    run = partial(capture, timeout=timeout, environment=environment, label=label)

    def printed(pattern: str) -> str:
        output, _ = run([*listing, f"--benchmark_filter={pattern}"])
        return re.sub(f"{NO_MATCH}.*\n", "", output)  # A wrapper may redirect stderr.

    output, exited = run(listing)
    if exited.status:
        raise exited.as_error(label)
    lines = [line for line in output.splitlines() if line]
    banner = printed("^$") if lines else ""
    if not banner or banner.count("\n") >= output.count("\n"):
        return lines
    for line in banner.splitlines():
        if line in lines:
            lines.remove(line)
    # The first name shares its line with the end of a banner that has no final newline.
    for index, line in enumerate(lines):
        name = _name_at_end(line, lambda pattern: printed(pattern).count("\n") > banner.count("\n"))
        if name == line or (name and name not in lines):
            return [name, *lines[index + 1 :]]
    return lines


def own_seconds(command: Sequence[str]) -> float:
    """Returns the command's --benchmark_min_time, or 0 if it has none or gives a count."""
    return _number(command, "--benchmark_min_time")


def extra_timeout(command: Sequence[str]) -> float:
    """Returns the seconds that the command's own flags may add to one measurement of a case."""
    each = own_seconds(command) + _number(command, "--benchmark_min_warmup_time")
    return _SEARCH_FACTOR * each * max(_number(command, "--benchmark_repetitions"), 1)


def _number(command: Sequence[str], flag: str) -> float:
    """Returns 0 if the flag is absent or invalid. The program itself reports an invalid value."""
    values = dict(word.partition("=")[::2] for word in command)
    with contextlib.suppress(KeyError, ValueError):
        if 0 < (number := float(values[flag].removesuffix("s"))) < math.inf:
            return number
    return 0


def _name_at_end(line: str, matches: Callable[[str], bool]) -> str | None:
    """Returns the longest end of `line` that is a run name. `matches` tries a filter."""
    if matches(f"^{_escape(line)}$"):
        return line
    ends = [line[start:] for start in range(1, len(line))]
    longest = bisect.bisect_left(ends, True, key=lambda end: matches(f"({_escape(end)})$"))
    return next((end for end in ends[longest:] if matches(f"^{_escape(end)}$")), None)


def _with_output(command: Sequence[str], display: str, out: Path) -> list[str]:
    # Release 0.1 of streamgauge-bench rejects a repeated format flag.
    formats = ("--benchmark_format=", "--benchmark_out_format=")
    return [
        *(word for word in command if not word.startswith(formats)),
        f"--benchmark_format={display}",
        f"--benchmark_out={out}",
        "--benchmark_out_format=json",
    ]


def sets_flag(command: Sequence[str], flag: str) -> bool:
    return any(word.partition("=")[0] == flag for word in command)


def _escape(text: str) -> str:
    """re.escape also escapes characters that must not be escaped in a POSIX expression."""
    return re.sub(r"[.^$*+?()[{|\\]", r"\\\g<0>", text)
