"""The interface through which `run`, `duel` and `backfill` measure a benchmark program."""

import math
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.rows import Json
from streamgauge.results.model import Case

START_TIMEOUT = 120.0  # seconds; a cold driver on a large node is slow to start


@dataclass(frozen=True, slots=True)
class Limits:
    """Seconds after which a program counts as hung, where they are below the usual timeouts."""

    start: float = math.inf
    measurement: float = math.inf

    @property
    def start_timeout(self) -> float:
        return min(self.start, START_TIMEOUT)


NO_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Reply:
    """The outcome of measuring one case once, in Google Benchmark's format.

    There is usually one row, which holds a sample, an error or a skip. A one-shot benchmark adds
    an error row after the sample if only some repetitions failed. It returns no rows if the name
    was not a case, but a line that the program printed along with its list of cases.
    """

    context: Json
    rows: tuple[Json, ...]
    final: bool = False  # The case must not be tried again, for example because it crashed.

    @property
    def row(self) -> Json:
        return self.rows[0] if self.rows else {}

    @property
    def error(self) -> str | None:
        return str(self.row.get("error_message", "")) if self.row.get("error_occurred") else None

    @property
    def real_ns(self) -> float:
        return float(self.row["real_time"])


class Benchmark(Protocol):
    """A program that lists its cases and measures one of them on request."""

    label: str  # The command line, for messages.
    cases: dict[str, Case]  # The cases that match the filter, without samples.
    tail_seconds: Mapping[str, float]  # The time that a case needs to estimate its 99th percentile.
    context: Json  # Everything that the program has reported about the machine so far.

    def start(self, environment: Environment) -> AbstractContextManager[object]:
        """Starts a fresh process for the next measurements, if the program can stay running."""

    def stop(self) -> None:
        """Ends that process early. The next measurement starts another one."""

    def measure(self, name: str, seconds: float) -> Reply:
        """Measures a case for about `seconds`. A crash or a hang is returned as an error row."""


def environment_of(case: Case) -> Environment:
    return tuple(sorted(case.environment.items()))


def compile_filter(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise StreamgaugeError(
            f"--filter {pattern!r} is not a valid regular expression: {error}"
        ) from None
