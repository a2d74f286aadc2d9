"""One device's run: its rule checks and measurements, stored in one result file."""

import contextlib
import shlex
from collections.abc import Generator, Iterable, Mapping, Sequence
from pathlib import Path

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.benchmark import Benchmark, Limits
from streamgauge.measure.messages import find_message
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.measure.programs import program_name
from streamgauge.measure.result_file import ResultFile
from streamgauge.measure.rounds import Rounds, Step
from streamgauge.measure.rows import Json
from streamgauge.measure.run_schedule import DEFAULT, PLAIN, RunSchedule
from streamgauge.measure.sample_length import PacedBenchmark
from streamgauge.measure.serve import CASE_TIMEOUT
from streamgauge.measure.served import ServedBenchmark
from streamgauge.results.model import Case

_CHECKER_TIMEOUT = 600.0  # seconds; only a fallback, as the checker has a timeout for each rule


class BaseRun:
    """Checks the rules and measures the cases. `name` identifies the run in messages."""

    def __init__(
        self,
        name: str,
        benchmarks: Sequence[Benchmark],
        schedule: RunSchedule,
        pattern: str,
        file: ResultFile,
    ) -> None:
        self.name, self.file = name, file
        self.cases = {n: case for each in benchmarks for n, case in each.cases.items()}
        self._rounds = Rounds(benchmarks, schedule, filtered=bool(pattern))

    def check(self, checker: Sequence[str]) -> None:
        """Checks the rules. If the checker itself fails, the result file records why."""
        try:
            self.file.checks = run_checker(checker, self.file.context["device"])
        except StreamgaugeError as error:
            self.file.context["checks_error"] = str(error)

    def measure(self, folder: Path, prefix: str = "") -> Generator[Step, None, None]:
        """Saves after each process and on any exit. Close the generator if you stop early."""
        replies = rows = 0
        try:
            for environment, steps in self._rounds.processes():
                self.file.begin_process(environment)
                with contextlib.closing(steps):
                    for step in steps:
                        self.file.add(step.case, step.reply)
                        replies, rows = replies + 1, rows + len(step.reply.rows)
                        yield step
                self.file.save(folder, prefix)
            if replies and not rows:
                raise StreamgaugeError("none of the lines that the program listed is a case")
            self.file.context["incomplete"] = None
        except StreamgaugeError as error:
            self.file.context["incomplete"] = str(error)
        finally:
            try:
                self.file.save(folder, prefix)
            except StreamgaugeError:
                self.file.rescue()
                raise


class Run(BaseRun):
    """The constructor asks the programs for their cases, so a bad device fails before any work."""

    def __init__(
        self,
        device: str | None,
        schedule: RunSchedule | None = None,
        *,
        programs: Sequence[Sequence[str]] = (),
        processes: int | None = None,
        pattern: str = "",
        case_timeout: float = CASE_TIMEOUT,
        context: Mapping[str, str | None] | None = None,
    ) -> None:
        """`programs` default to streamgauge-bench alone. `context` is added to the result file."""
        first, *others = programs or [[binaries.find(binaries.BENCH)]]
        main = ServedBenchmark(
            [*first, f"--device={device}"] if device else first, pattern, case_timeout
        )
        benchmarks = [main] + [
            ServedBenchmark([*other, f"--device={main.device}"], pattern, case_timeout)
            for other in others
        ]
        schedule = (schedule or DEFAULT[main.device_kind]).with_samples(processes)
        self.device = main.device
        entries = {
            name: entry | {"seconds": schedule.seconds_for(each.cases[name])}
            for each in benchmarks
            for name, entry in each.entries.items()
        }
        context = {"device_kind": main.device_kind, **(context or {})}
        file = ResultFile(self.device, entries, context)
        super().__init__(self.device, benchmarks, schedule, pattern, file)


class PlainRun(BaseRun):
    """The run of a plain Google Benchmark program. Its result names no device."""

    def __init__(
        self,
        command: Sequence[str],
        schedule: RunSchedule | None = None,
        *,
        processes: int | None = None,
        pattern: str = "",
        case_timeout: float = CASE_TIMEOUT,
        context: Mapping[str, str | None] | None = None,
    ) -> None:
        program = OneShotBenchmark(
            command, pattern, limits=Limits(start=case_timeout), timeout=case_timeout
        )
        name, entries = program_name(command), {case: {"name": case} for case in program.cases}
        file = ResultFile(name, entries, {**(context or {}), "device": None})
        schedule = (schedule or PLAIN).with_samples(processes)
        super().__init__(name, [PacedBenchmark(program)], schedule, pattern, file)


def run_checker(checker: Sequence[str], device: str | None) -> list[Json]:
    """Without a device, the checker uses its default."""
    flags = [f"--device={device}"] if device else []
    label = shlex.join(checker)
    output, exited = capture([*checker, *flags, "--format=json"], _CHECKER_TIMEOUT, label=label)
    if exited.status not in (0, 1):  # Status 1 means that a rule failed, which is a valid result.
        raise exited.as_error(label)
    try:
        return list(find_message(output, "checks")["checks"])
    except (KeyError, TypeError):
        raise exited.as_error(f"{label} printed no results and") from None


def require_cases(
    cases: Mapping[str, Iterable[Case]], pattern: str, listing: str = f"{binaries.BENCH} --list"
) -> None:
    """Raises StreamgaugeError unless one of the devices in `cases` can run one of its cases.

    `listing` is the command that lists all cases.
    """
    found = [(device, case) for device, own in cases.items() for case in own]
    if not found:
        raise StreamgaugeError(f"--filter {pattern!r} matches no case; `{listing}` shows them all")
    if all(case.skip is not None for _, case in found):
        device, case = found[0]
        subject = f"--filter {pattern!r} matches" if pattern else "the program has"
        raise StreamgaugeError(
            f"{subject} only cases that {device} skips, such as {case.name}: {case.skip}"
        )
