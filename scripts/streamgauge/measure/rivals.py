"""One side of a duel: a command that lists its cases and measures one on request."""

import contextlib
import re
import shlex
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from streamgauge.child import Environment, capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.listing import environment_of, list_cases
from streamgauge.measure.serve import START_LIMIT, CaseLostError, Server
from streamgauge.results.google_benchmark import identities, to_result
from streamgauge.results.model import Case, Result
from streamgauge.results.read import load

NOT_A_CASE = "a line that the program printed beside its list of cases"
_LIST = "--benchmark_list_tests=true"
_PROCESS_LIMIT = 600.0  # seconds; one iteration of a foreign case may be long


class Rival(Protocol):
    label: str
    cases: dict[str, Case]  # without samples
    context: dict[str, object]

    def alive(self, environment: Environment) -> contextlib.AbstractContextManager[object]:
        """Inside this, one fresh process serves all requests, if the binary can do that."""

    def measure(self, name: str, seconds: float) -> Case:
        """The case with one sample, or with the error or the skip in its place."""


def needed_by(case: Case) -> Environment:
    return tuple(sorted(case.environment.items()))


def serves(command: Sequence[str]) -> bool:
    """Whether this is our own binary. Any Google Benchmark binary answers --help and exits."""
    usage, ending = capture([*command, "--help"], START_LIMIT)
    return bool(re.search(r"--serve\b(?!-)", usage + ending.stderr))


class Live:
    """Our own binary, which stays alive between requests."""

    def __init__(self, command: Sequence[str], pattern: str) -> None:
        self.label = shlex.join(command)
        self._command = command
        self._server: Server | None = None
        self._processes = contextlib.ExitStack()
        listing = list_cases(command, pattern)
        self.context: dict[str, object] = {"device_kind": listing.device_kind}
        self._listing = listing.cases
        self.cases = {
            name: Case(
                name,
                skip=entry.get("skip"),
                revision=entry.get("revision", 1),
                environment=dict(environment_of(entry)),
            )
            for name, entry in self._listing.items()
        }

    def alive(self, environment: Environment) -> contextlib.ExitStack:
        self._server = self._processes.enter_context(Server(self._command, environment))
        return self._processes

    def measure(self, name: str, seconds: float) -> Case:
        if self._server is None:  # the last one was lost with its case
            self.alive(needed_by(self.cases[name]))
        assert self._server
        try:
            reply = self._server.measure(name, seconds)
        except CaseLostError as lost:
            self._server = None
            return Case(name, errors=(lost.reason,))
        if reply.error is not None:  # it may have spoiled the device
            self._processes.close()
            self._server = None
        self.context.update(reply.context)
        document: dict[str, Any] = {"cases": [self._listing[name]], "benchmarks": [reply.row]}
        return _only_case(to_result(document, self.label), name)


class OneShot:
    """Any Google Benchmark binary, started anew for each measurement."""

    def __init__(self, command: Sequence[str], environments: Iterable[Environment] = ()) -> None:
        """`environments` are those in which our own binary lists further cases."""
        self.label = shlex.join(command)
        self.context: dict[str, object] = {}
        self._command = command
        homes: dict[str, Environment] = {}
        for environment in dict.fromkeys([(), *environments]):
            listing, ending = capture([*command, _LIST], START_LIMIT, environment)
            if ending.status:
                raise ending.as_error(self.label)
            for run_name in filter(None, listing.splitlines()):
                homes.setdefault(run_name, environment)
        if not homes:
            raise StreamgaugeError(
                f"{self.label} lists no cases; is it a Google Benchmark binary, "
                "and does its filter match?"
            )
        self._run_names = dict(zip(identities(list(homes)), homes, strict=True))
        self.cases = {n: Case(n, environment=dict(homes[r])) for n, r in self._run_names.items()}

    def alive(self, environment: Environment) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def measure(self, name: str, seconds: float) -> Case:
        # re.escape also escapes characters that POSIX expressions must leave bare.
        pattern = re.sub(r"[.^$*+?()[{|\\]", r"\\\g<0>", self._run_names[name])
        settings = self.cases[name].environment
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
                _, ending = capture([*self._command, *flags], _PROCESS_LIMIT, (*settings.items(),))
            except StreamgaugeError as error:
                return Case(name, errors=(str(error),))
            case = None
            with contextlib.suppress(StreamgaugeError):
                result = load(out)
                self.context |= {k: v for k, v in result.context.items() if k not in settings}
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
