"""One side of a duel: a command that lists its cases and measures one on request."""

import contextlib
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.child import capture
from streamgauge.measure.serve import START_LIMIT, CaseLostError, Server
from streamgauge.results.document import identities, to_result
from streamgauge.results.model import Case, Result
from streamgauge.results.read import load

NOT_A_CASE = "a line that the program printed beside its list of cases"
_PROCESS_LIMIT = 600.0  # seconds; one iteration of a foreign case may be long


class Rival(Protocol):
    label: str
    cases: dict[str, Case]  # without samples
    context: dict[str, object]

    def alive(self) -> contextlib.AbstractContextManager[object]:
        """Inside this, one fresh process serves all requests, if the binary can do that."""

    def measure(self, name: str, seconds: float) -> Case:
        """The case with one sample, or with the error or the skip in its place."""


def serves(command: Sequence[str]) -> bool:
    """Whether this is our own binary. Any Google Benchmark binary answers --help and exits."""
    usage, ending = capture([*command, "--help"], START_LIMIT)
    return bool(re.search(r"--serve\b(?!-)", usage + ending.stderr))


class Live:
    """Our own binary, which stays alive between requests."""

    def __init__(self, command: Sequence[str]) -> None:
        self.label = shlex.join(command)
        self._command = command
        self._server: Server | None = None
        self._processes = contextlib.ExitStack()
        with Server(command) as server:
            self.context: dict[str, object] = {"device_kind": server.device_kind}
            self._listing = {entry["name"]: entry for entry in server.cases}
        self.cases = {
            name: Case(name, skip=entry.get("skip"), revision=entry.get("revision"))
            for name, entry in self._listing.items()
        }

    def alive(self) -> contextlib.ExitStack:
        self._server = self._processes.enter_context(Server(self._command))
        return self._processes

    def measure(self, name: str, seconds: float) -> Case:
        if self._server is None:  # the last one was lost with its case
            self._server = self._processes.enter_context(Server(self._command))
        try:
            reply = self._server.measure(name, seconds)
        except CaseLostError as lost:
            self._server = None
            return Case(name, errors=(lost.reason,))
        self.context.update(reply.context)
        document: dict[str, Any] = {"cases": [self._listing[name]], "benchmarks": [reply.row]}
        return _only_case(to_result(document, self.label), name)


class OneShot:
    """Any Google Benchmark binary, started anew for each measurement."""

    def __init__(self, command: Sequence[str]) -> None:
        self.label = shlex.join(command)
        self.context: dict[str, object] = {}
        self._command = command
        listing, ending = capture([*command, "--benchmark_list_tests=true"], START_LIMIT)
        if ending.status:
            raise ending.as_error(self.label)
        run_names = list(dict.fromkeys(filter(None, listing.splitlines())))
        if not run_names:
            raise StreamgaugeError(
                f"{self.label} lists no cases; is it a Google Benchmark binary, "
                "and does its filter match?"
            )
        self._run_names = dict(zip(identities(run_names), run_names, strict=True))
        self.cases = {name: Case(name) for name in self._run_names}

    def alive(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def measure(self, name: str, seconds: float) -> Case:
        # re.escape also escapes characters that POSIX expressions must leave bare.
        pattern = re.sub(r"[.^$*+?()[{|\\]", r"\\\g<0>", self._run_names[name])
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "result.json")
            flags = [
                f"--benchmark_filter=^{pattern}$",
                f"--benchmark_min_time={seconds:.6f}",  # every version takes it without a unit
                "--benchmark_repetitions=1",
                f"--benchmark_out={out}",
                "--benchmark_out_format=json",
            ]
            try:
                _, ending = capture([*self._command, *flags], _PROCESS_LIMIT)
            except StreamgaugeError as error:
                return Case(name, errors=(str(error),))
            case = None
            with contextlib.suppress(StreamgaugeError):
                result = load(out)
                self.context.update(result.context)
                case = _only_case(result, name)
        if ending.status and not (case and case.errors):
            return Case(name, errors=(str(ending),))
        if case is None and "Failed to match" in ending.stderr:
            return Case(name, skip=NOT_A_CASE)
        return case or Case(name, errors=("wrote no Google Benchmark result",))


def _only_case(result: Result, name: str) -> Case:
    """A case may fix its own number of repetitions; the middle one stands for them."""
    cases = list(result.cases.values())
    case = result.cases.get(name) or (cases[0] if len(cases) == 1 else None)
    if case is None:
        return Case(name, errors=("gave no measurement",))
    ordered = sorted(case.samples, key=lambda sample: sample.real_ns)
    return replace(case, name=name, samples=tuple(ordered[len(ordered) // 2 :][:1]))
