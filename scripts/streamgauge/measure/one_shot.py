"""Any Google Benchmark binary, started once for each measurement."""

import contextlib
import shlex
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from streamgauge.child import Environment, capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import Reply, compile_filter, environment_of
from streamgauge.measure.command_line import NO_MATCH, list_cases, sample_command
from streamgauge.measure.rows import Json, error_row, sample_row, skipped_row
from streamgauge.results.grouping import identities
from streamgauge.results.model import Case, Result
from streamgauge.results.read import load

_PROCESS_TIMEOUT = 600.0  # seconds; a single iteration of another project's case may be long


class OneShotBenchmark:
    """Implements `Benchmark`. The constructor runs the program to list its cases."""

    def __init__(
        self, command: Sequence[str], pattern: str = "", environments: Iterable[Environment] = ()
    ) -> None:
        """streamgauge-bench lists some cases only if it is started in one of `environments`."""
        self.label = shlex.join(command)
        self.context: Json = {}
        self.tail_seconds: Mapping[str, float] = {}
        self._command = command
        listed: dict[str, Environment] = {}
        run_names: list[str] = []  # Several benchmarks may have one name.
        for environment in dict.fromkeys([(), *environments]):
            added = [name for name in list_cases(command, environment) if name not in listed]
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

    def measure(self, name: str, seconds: float) -> Reply:
        case = self._run(name, seconds)
        if case is None:
            return Reply({}, (), final=True)
        # A case may set its own number of repetitions. The median one is its sample.
        ordered = sorted(case.samples, key=lambda sample: sample.real_ns)
        rows = [sample_row(name, ordered[len(ordered) // 2])] if ordered else []
        rows += [error_row(name, error) for error in case.errors[:1]]
        rows += [skipped_row(name, case.skip)] if case.skip else []
        return Reply(self.context, tuple(rows), final=not ordered)

    def _run(self, name: str, seconds: float) -> Case | None:
        """Returns None if the program says that it has no such case."""
        environment = environment_of(self.cases[name])
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "result.json")
            command = sample_command(self._command, self._run_names[name], out, seconds)
            try:
                _, exited = capture(command, _PROCESS_TIMEOUT, environment, discard_output=True)
            except StreamgaugeError as error:
                return Case(name, errors=(str(error),))
            case = None
            with contextlib.suppress(StreamgaugeError):
                case = self._read(load(out), name)
        if exited.status and not (case and case.errors):
            return Case(name, errors=(str(exited),))
        if case is None and NO_MATCH not in exited.stderr:
            return Case(name, errors=("wrote no Google Benchmark result",))
        return case

    def _read(self, result: Result, name: str) -> Case:
        listed = self.cases[name]
        self.context |= {k: v for k, v in result.context.items() if k not in listed.environment}
        cases = list(result.cases.values())
        # A filter cannot separate benchmarks that share a name, so all of them have run.
        namesakes = [n for n, run in self._run_names.items() if run == self._run_names[name]]
        by_position = cases[namesakes.index(name)] if len(cases) == len(namesakes) else None
        case = by_position or result.cases.get(name)
        if case is None:
            return Case(name, errors=("returned no measurement",))
        # Only a result has the case's declaration, such as its revision, counters and axes.
        self.cases[name] = replace(
            case, name=name, samples=(), errors=(), skip=None, environment=listed.environment
        )
        return case
