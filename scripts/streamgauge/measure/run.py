"""One device's run: its rule checks and measurements, stored in one result file."""

import contextlib
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.messages import find_message
from streamgauge.measure.result_file import ResultFile
from streamgauge.measure.rounds import Rounds, Step
from streamgauge.measure.rows import Json
from streamgauge.measure.run_schedule import DEFAULT, RunSchedule
from streamgauge.measure.serve import CASE_TIMEOUT
from streamgauge.measure.served import ServedBenchmark

_CHECKER_TIMEOUT = 600.0  # seconds; only a fallback, as the checker has a timeout for each rule


class Run:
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
        self.cases = {name: case for each in benchmarks for name, case in each.cases.items()}
        self._rounds = Rounds(benchmarks, schedule, filtered=bool(pattern))
        entries = {
            name: entry | {"seconds": schedule.seconds_for(self.cases[name])}
            for each in benchmarks
            for name, entry in each.entries.items()
        }
        context = {"device_kind": main.device_kind, **(context or {})}
        self.file = ResultFile(self.device, entries, context)

    def check(self, checker: Sequence[str]) -> None:
        """Checks the rules. If the checker itself fails, the result file records why."""
        try:
            self.file.checks = run_checker(checker, self.device)
        except StreamgaugeError as error:
            self.file.context["checks_error"] = str(error)

    def measure(self, folder: Path, prefix: str = "") -> Generator[Step, None, None]:
        """Saves after each process and on any exit. Close the generator if you stop early."""
        try:
            for environment, steps in self._rounds.processes():
                self.file.begin_process(environment)
                with contextlib.closing(steps):
                    for step in steps:
                        self.file.add(step.case, step.reply)
                        yield step
                self.file.save(folder, prefix)
            self.file.context["incomplete"] = None
        except StreamgaugeError as error:
            self.file.context["incomplete"] = str(error)
        finally:
            try:
                self.file.save(folder, prefix)
            except StreamgaugeError:
                self.file.rescue()
                raise


def run_checker(checker: Sequence[str], device: str) -> list[Json]:
    output, exited = capture([*checker, f"--device={device}", "--format=json"], _CHECKER_TIMEOUT)
    if exited.status not in (0, 1):  # Status 1 means that a rule failed, which is a valid result.
        raise exited.as_error(checker[0])
    try:
        return list(find_message(output, "checks")["checks"])
    except (KeyError, TypeError):
        raise exited.as_error(f"{checker[0]} printed no results and") from None


def require_cases(runs: Sequence[Run | ServedBenchmark], pattern: str) -> None:
    """Raises StreamgaugeError if the filter leaves no case that any of the devices can run."""
    found = [(run.device, case) for run in runs for case in run.cases.values()]
    if not found:
        raise StreamgaugeError(
            f"--filter {pattern!r} matches no case; `{binaries.BENCH} --list` shows them all"
        )
    if all(case.skip is not None for _, case in found):
        device, case = found[0]
        raise StreamgaugeError(
            f"--filter {pattern!r} matches only cases that {device} skips, such as {case.name}: "
            f"{case.skip}"
        )
