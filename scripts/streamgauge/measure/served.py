"""A benchmark that supports `--serve`, so that one process can measure many cases."""

import contextlib
import re
import shlex
from collections.abc import Mapping, Sequence

from streamgauge.child import Environment, capture
from streamgauge.measure.benchmark import START_TIMEOUT, Reply, compile_filter, environment_of
from streamgauge.measure.rows import Json, error_row
from streamgauge.measure.serve import CASE_TIMEOUT, CaseLostError, Server
from streamgauge.results.google_benchmark import read_case


def can_serve(command: Sequence[str]) -> bool:
    """Asks with --help, which any Google Benchmark binary answers without running a case."""
    usage, exited = capture([*command, "--help"], START_TIMEOUT)
    return bool(re.search(r"--serve\b(?!-)", usage + exited.stderr))


class ServedBenchmark:
    """Implements `Benchmark`. The constructor starts the program to list its cases."""

    def __init__(
        self, command: Sequence[str], pattern: str = "", case_timeout: float = CASE_TIMEOUT
    ) -> None:
        self.label = shlex.join(command)
        self._command, self._case_timeout = command, case_timeout
        self._server: Server | None = None
        self._process = contextlib.ExitStack()
        self._run_names: dict[str, str] = {}

        wanted = compile_filter(pattern)
        with Server(command) as server:
            entries = {case["name"]: case for case in server.cases if wanted.search(case["name"])}
        # Only a process that has a case's environment knows whether the device can run the case.
        needs = {n: environment_of(read_case(entry, self.label)) for n, entry in entries.items()}
        for environment in sorted(set(needs.values()) - {()}):
            with Server(command, environment) as own:
                entries |= {c["name"]: c for c in own.cases if needs.get(c["name"]) == environment}

        self.device, self.device_kind = server.device, server.device_kind
        self.entries: dict[str, Json] = entries  # The raw greeting entries, for the result file.
        self.cases = {name: read_case(entry, self.label) for name, entry in entries.items()}
        self.tail_seconds: Mapping[str, float] = {
            name: entry.get("tail_seconds") or 0.0 for name, entry in entries.items()
        }
        self.context: Json = {"device_kind": self.device_kind}

    def start(self, environment: Environment) -> contextlib.ExitStack:
        self._server = self._process.enter_context(
            Server(self._command, environment, case_timeout=self._case_timeout)
        )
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
