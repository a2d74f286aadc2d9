"""A benchmark that supports `--serve`, so that one process can measure many cases."""

import contextlib
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from functools import partial

from streamgauge.child import Environment, capture
from streamgauge.measure.benchmark import NO_LIMITS, Limits, Reply, compile_filter, environment_of
from streamgauge.measure.rows import Json, error_row
from streamgauge.measure.serve import CASE_TIMEOUT, CaseLostError, Server
from streamgauge.results.google_benchmark import read_case, to_result
from streamgauge.results.model import Case


def can_serve(command: Sequence[str], limits: Limits = NO_LIMITS) -> bool:
    """Asks with --help, which any Google Benchmark binary answers without running a case."""
    usage, exited = capture([*command, "--help"], limits.start_timeout, label=shlex.join(command))
    return offers_serve(usage + exited.stderr)


def offers_serve(usage: str) -> bool:
    return bool(re.search(r"--serve\b(?!-)", usage))


class ServedBenchmark:
    """Implements `DuelBenchmark`. The constructor starts the program to list its cases."""

    stays_running = True

    def __init__(
        self,
        command: Sequence[str],
        pattern: str = "",
        case_timeout: float = CASE_TIMEOUT,
        limits: Limits = NO_LIMITS,
    ) -> None:
        self.label = shlex.join(command)
        self._open = partial(
            Server,
            command,
            start_timeout=limits.start_timeout,
            case_timeout=min(case_timeout, limits.measurement),
        )
        self._server: Server | None = None
        self._process = contextlib.ExitStack()
        self._run_names: dict[str, str] = {}

        wanted = compile_filter(pattern)
        began = time.monotonic()
        with self._open() as server:
            entries = {case["name"]: case for case in server.cases if wanted.search(case["name"])}
        self.listing_seconds = time.monotonic() - began
        # Only a process that has a case's environment knows whether the device can run the case.
        needs = {n: environment_of(read_case(entry, self.label)) for n, entry in entries.items()}
        for environment in sorted(set(needs.values()) - {()}):
            with self._open(environment) as own:
                entries |= {c["name"]: c for c in own.cases if needs.get(c["name"]) == environment}

        self.device, self.device_kind = server.device, server.device_kind
        self.entries: dict[str, Json] = entries  # The raw greeting entries, for the result file.
        self.cases = {name: read_case(entry, self.label) for name, entry in entries.items()}
        self.tail_seconds: Mapping[str, float] = {
            name: entry.get("tail_seconds") or 0.0 for name, entry in entries.items()
        }
        self.context: Json = {"device_kind": self.device_kind}

    def start(self, environment: Environment) -> contextlib.ExitStack:
        self._server = self._process.enter_context(self._open(environment))
        self._process.callback(setattr, self, "_server", None)
        return self._process

    def stop(self) -> None:
        self._process.close()

    def measure(self, name: str, seconds: float) -> Reply:
        if self._server is None:
            self.start(environment_of(self.cases[name]))
        assert self._server
        try:
            reply = self._server.measure(name, seconds)
        except CaseLostError as lost:
            self.stop()
            return Reply({}, (error_row(self._run_names.get(name, name), lost.reason),), final=True)
        # An error row needs the same suffixes, such as /manual_time, as the case's other rows.
        self._run_names.setdefault(name, reply.row.get("name", name))
        self.context |= reply.context
        return reply

    def sample(self, names: Sequence[str], seconds: float, repetitions: int = 1) -> dict[str, Case]:
        """Each case gives one sample, because the program already takes a median of short ones."""
        cases = {}
        for name in names:
            reply = self.measure(name, seconds)
            if reply.error is not None:  # The failure may have left the device in a bad state.
                self.stop()
            measured = to_result({"benchmarks": list(reply.rows)}, self.label).cases.values()
            cases[name] = next(iter(measured), Case(name, errors=("returned no measurement",)))
        return cases
