"""One benchmark program, and the result file that its samples are collected for."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import Benchmark, Reply
from streamgauge.measure.machine import cpu_model, kernel
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.result_file import ResultFile
from streamgauge.measure.rows import Json
from streamgauge.measure.run import require_cases, run_checker
from streamgauge.measure.run_schedule import DEFAULT, PLAIN, QUICK
from streamgauge.measure.sample_length import Cost, sample_length
from streamgauge.measure.served import ServedBenchmark, can_serve
from streamgauge.results.json_writer import encode_result


class Recording(Protocol):
    @property
    def benchmark(self) -> Benchmark: ...

    @property
    def holds_gpu(self) -> bool:
        """Whether its process keeps a GPU context between two measurements."""

    def start(self, environment: Environment) -> AbstractContextManager[object]: ...

    def measure(self, name: str, cost: Cost | None) -> Reply:
        """Takes one sample, whose length may depend on the cost of the earlier ones."""

    def add(self, name: str, reply: Reply) -> None: ...

    def encode(self, context: Mapping[str, str]) -> bytes:
        """Returns the content of the result file, with `context` added to the program's own."""


def open_recording(
    command: Sequence[str], pattern: str, *, quick: bool, checker: Sequence[str] = ()
) -> Recording:
    """Lists the program's cases and runs `checker`. Raises StreamgaugeError if it cannot start."""
    if not can_serve(command):
        return _OneShotRecording(OneShotBenchmark(command, pattern), pattern, quick)
    benchmark = ServedBenchmark(command, pattern)
    require_cases({benchmark.device: benchmark.cases.values()}, pattern)
    return _ServedRecording(benchmark, quick, checker)


class _ServedRecording:
    """The samples are as long as those of `run`, so that the two kinds of file are comparable."""

    def __init__(self, benchmark: ServedBenchmark, quick: bool, checker: Sequence[str]) -> None:
        self.benchmark, self.holds_gpu = benchmark, benchmark.device_kind != "cpu"
        schedule = QUICK if quick else DEFAULT[benchmark.device_kind]
        self._seconds = {name: schedule.seconds_for(case) for name, case in benchmark.cases.items()}
        entries = {
            name: entry | {"seconds": self._seconds[name]}
            for name, entry in benchmark.entries.items()
        }
        context = {"device_kind": benchmark.device_kind, "incomplete": None}
        self._file = ResultFile(benchmark.device, entries, context)
        if checker:
            try:
                self._file.checks = run_checker(checker, benchmark.device)
            except StreamgaugeError as error:
                self._file.context["checks_error"] = str(error)

    def start(self, environment: Environment) -> AbstractContextManager[object]:
        self._file.begin_process(environment)
        return self.benchmark.start(environment)

    def measure(self, name: str, cost: Cost | None) -> Reply:
        return self.benchmark.measure(name, self._seconds[name])

    def add(self, name: str, reply: Reply) -> None:
        self._file.add(name, reply)

    def encode(self, context: Mapping[str, str]) -> bytes:
        self._file.context |= context
        return self._file.encode()


class _OneShotRecording:
    holds_gpu = False

    def __init__(self, benchmark: OneShotBenchmark, pattern: str, quick: bool) -> None:
        self.benchmark, self._pattern = benchmark, pattern
        self._max_seconds = (QUICK if quick else PLAIN).seconds
        self._rows: dict[str, list[Json]] = {name: [] for name in benchmark.cases}

    def start(self, environment: Environment) -> AbstractContextManager[object]:
        return self.benchmark.start(environment)

    def measure(self, name: str, cost: Cost | None) -> Reply:
        return self.benchmark.measure(name, *sample_length(cost, self._max_seconds))

    def add(self, name: str, reply: Reply) -> None:
        self._rows[name] += reply.rows

    def encode(self, context: Mapping[str, str]) -> bytes:
        if not any(self._rows.values()):  # Only now is it known that no listed line was a case.
            label = self.benchmark.label
            raise StreamgaugeError(f"--filter {self._pattern!r} matches no case of {label}")
        defaults = {"repetition": "process", "kernel": kernel()}
        known = {**context, "dirty": "false", "cpu_model": cpu_model()}
        return encode_result(defaults | self.benchmark.context | known, self._rows)
