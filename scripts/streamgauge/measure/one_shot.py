"""Any Google Benchmark binary, started once for each measurement."""

import contextlib
import random
import shlex
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from streamgauge.child import Environment, capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import NO_LIMITS, Limits, Reply, compile_filter, environment_of
from streamgauge.measure.command_line import NO_MATCH, extra_timeout, list_cases, sample_command
from streamgauge.measure.rows import Json, error_row, sample_row, skipped_row
from streamgauge.results.grouping import identities
from streamgauge.results.model import Case, Result
from streamgauge.results.read import load

_PROCESS_TIMEOUT = 600.0  # seconds; a single iteration of another project's case may be long
# Since 1.9.3, Google Benchmark turns address randomization off. The alignment of the stack then
# depends only on the length of the command and the environment, which would favor one side in
# every process. A variable of random length moves the stack as far as the kernel would.
_PADDING_VARIABLE, _MAX_PADDING = "STREAMGAUGE_PADDING", 8192


class OneShotBenchmark:
    """Implements `DuelBenchmark`. The constructor runs the program to list its cases."""

    stays_running = False

    def __init__(
        self,
        command: Sequence[str],
        pattern: str = "",
        environments: Iterable[Environment] = (),
        limits: Limits = NO_LIMITS,
        timeout: float = _PROCESS_TIMEOUT,
    ) -> None:
        """streamgauge-bench lists some cases only if it is started in one of `environments`."""
        self.label = shlex.join(command)
        self.context: Json = {}
        self.tail_seconds: Mapping[str, float] = {}
        self._command, self._timeout = command, min(limits.measurement, timeout)
        listed: dict[str, Environment] = {}
        run_names: list[str] = []  # Several benchmarks may have one name.
        for environment in dict.fromkeys([(), *environments]):
            began = time.monotonic()
            names = list_cases(command, environment, limits.start_timeout)
            self.listing_seconds = (time.monotonic() - began) / 2  # Listing takes two processes.
            added = [name for name in names if name not in listed]
            run_names += added
            listed |= dict.fromkeys(added, environment)
        if not listed:
            raise StreamgaugeError(
                f"{self.label} lists no cases; check that it is a Google Benchmark binary "
                "and that its filter matches a case"
            )
        self._run_names = dict(zip(identities(run_names), run_names, strict=True))
        self.cases = {
            name: Case(name, environment=dict(listed[self._run_names[name]]))
            for name in filter(compile_filter(pattern).search, self._run_names)
        }

    def start(self, environment: Environment) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def stop(self) -> None:
        pass

    def measure(self, name: str, seconds: float, repetitions: int = 1) -> Reply:
        case = self.sample([name], seconds, repetitions).get(name)
        if case is None:
            return Reply({}, (), final=True)
        # A case may set its own number of repetitions. The median one is its sample.
        ordered = sorted(case.samples, key=lambda sample: sample.real_ns)
        label = {"label": case.label} if case.label else {}
        rows = [sample_row(name, ordered[len(ordered) // 2], **label)] if ordered else []
        rows += [error_row(name, error) for error in case.errors[:1]]
        rows += [skipped_row(name, case.skip)] if case.skip else []
        return Reply(self.context, tuple(rows), final=not ordered)

    def sample(self, names: Sequence[str], seconds: float, repetitions: int = 1) -> dict[str, Case]:
        """Measures the cases in one process. If it fails, each case gets a process of its own."""
        cases, failure = self._run(names, seconds / repetitions, repetitions)
        if len(names) > 1:
            for name in names:
                if failure or name not in cases:
                    cases.pop(name, None)
                    cases |= self.sample([name], seconds, repetitions)
        elif failure and not any(case.errors for case in cases.values()):
            return {name: Case(name, errors=(failure,)) for name in names}
        return cases

    def _run(
        self, names: Sequence[str], seconds: float, repetitions: int
    ) -> tuple[dict[str, Case], str]:
        """Returns the cases that the program reported, and what went wrong, if anything."""
        run_names = list(dict.fromkeys(self._run_names[name] for name in names))
        padding = _PADDING_VARIABLE, "x" * random.randrange(_MAX_PADDING)
        environment = (*environment_of(self.cases[names[0]]), padding)
        timeout = self._timeout + len(run_names) * extra_timeout(self._command)
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "result.json")
            command = sample_command(self._command, run_names, out, seconds, repetitions)
            try:
                _, exited = capture(
                    command, timeout, environment, discard_output=True, label="the process"
                )
            except StreamgaugeError as error:
                return {}, str(error)
            try:
                cases = self._read(load(out), names)
                failure = "" if cases else "returned no measurement"
            except StreamgaugeError:
                cases = {}
                failure = "" if NO_MATCH in exited.stderr else "wrote no Google Benchmark result"
        return cases, str(exited) if exited.status else failure

    def _read(self, result: Result, names: Sequence[str]) -> dict[str, Case]:
        environment = self.cases[names[0]].environment
        self.context |= {k: v for k, v in result.context.items() if k not in environment}
        # A filter cannot separate benchmarks that share a name, so all of them have run.
        run_names = {self._run_names[name] for name in names}
        ran = [name for name, run_name in self._run_names.items() if run_name in run_names]
        found = result.cases
        if len(found) == len(ran) and found.keys() != set(ran):  # Other names change the suffixes.
            found = dict(zip(ran, found.values(), strict=True))
        cases = {name: found[name] for name in names if name in found}
        # Only a result has the case's declaration, such as its revision, counters and axes.
        for name, case in cases.items():
            self.cases[name] = replace(
                case, name=name, samples=(), errors=(), skip=None, environment=environment
            )
        return cases
