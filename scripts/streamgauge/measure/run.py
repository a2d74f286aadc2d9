"""One device's run: rounds in which fresh processes measure each case once, kept in one file."""

import datetime
import random
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.checks import run_checks
from streamgauge.measure.listing import environment_of, list_cases
from streamgauge.measure.pace import DEFAULT, Pace, is_core
from streamgauge.measure.record import Record
from streamgauge.measure.serve import CASE_LIMIT, CaseLostError, Json, Reply, Server
from streamgauge.results import write


@dataclass(frozen=True, slots=True)
class Step:
    """A case that has just been tried."""

    case: str
    error: str | None
    done: float  # the share of the run that is over


@dataclass(frozen=True, slots=True)
class _Home:
    """The kind of process that a case is measured in."""

    command: tuple[str, ...]
    environment: Environment = ()


class Run:
    """Making one asks the programs for their cases, so a bad device fails before any work."""

    def __init__(
        self,
        device: str | None,
        pace: Pace | None = None,
        *,
        programs: Sequence[Sequence[str]] = (),
        processes: int | None = None,
        pattern: str = "",
        case_limit: float = CASE_LIMIT,
        facts: Mapping[str, str | None] | None = None,
    ) -> None:
        """`programs` serve the cases, by default our binary alone. `facts` go into the context."""
        first, *others = programs or [[binaries.find(binaries.BENCH)]]
        commands = [(*first, f"--device={device}") if device else (*first,)]
        listings = [list_cases(commands[0], pattern)]
        self.device, kind = listings[0].device, listings[0].device_kind
        commands += [(*other, f"--device={self.device}") for other in others]
        listings += [list_cases(command, pattern) for command in commands[1:]]
        self.cases = {name: case for each in listings for name, case in each.cases.items()}
        self._pace = (pace or DEFAULT[kind]).with_samples(processes)
        self._case_limit, self._filtered = case_limit, bool(pattern)
        self._main = _Home(commands[0])
        self._homes: dict[_Home, list[str]] = {self._main: []}
        for command, listing in zip(commands, listings, strict=True):
            for name, case in listing.cases.items():
                if case.get("skip") is None:
                    self._homes.setdefault(_Home(command, environment_of(case)), []).append(name)
        self._spent = {name: 0.0 for names in self._homes.values() for name in names}
        self._sharers = sum(not is_core(name) for name in self._spent)
        self._abandoned: set[str] = set()
        timed = {n: c | {"seconds": self._pace.seconds_for(n)} for n, c in self.cases.items()}
        self.record = Record(self.device, timed, {"device_kind": kind, **(facts or {})})

    def check(self, checker: Sequence[str]) -> None:
        """Runs the rules. If they cannot be run, the file says why and measuring goes on."""
        try:
            self.record.checks = run_checks(checker, self.device)
        except StreamgaugeError as error:
            self.record.facts["checks_error"] = str(error)

    def measure(self, folder: Path, prefix: str = "") -> Generator[Step, None, None]:
        """Saves after each process, and however it ends. Close the iterator if you leave it."""
        try:
            for number in range(1, self._pace.rounds + 1):
                due = {home: self._due(home, number) for home in self._homes}
                total = left = sum(map(len, due.values()))
                for home, names in due.items():
                    while names:
                        for name, error in self._one_process(home, names):
                            left -= 1
                            yield Step(name, error, (number - left / total) / self._pace.rounds)
                        self.record.save(folder, prefix)
            self.record.facts["incomplete"] = None
        except StreamgaugeError as error:
            self.record.facts["incomplete"] = str(error)
        finally:
            try:
                self.record.save(folder, prefix)
            except StreamgaugeError:
                self.record.rescue()
                raise

    def _due(self, home: _Home, number: int) -> list[str]:
        """In random order, but the core first, where no other case has left its traces."""
        names = [name for name in self._homes[home] if name not in self._abandoned]
        random.shuffle(names)
        if home != self._main:  # starting the process is their chief cost, so they go together
            return names if names and self._is_due(names, number) else []
        others = [name for name in names if not is_core(name) and self._is_due([name], number)]
        return [*filter(is_core, names), *others]

    def _is_due(self, names: Sequence[str], number: int) -> bool:
        taken = min(len(self.record.rows[name]) for name in names)
        spent = sum(self._spent[name] for name in names)
        return self._pace.is_due(number, taken, spent, len(names) / max(self._sharers, 1))

    def _one_process(self, home: _Home, names: list[str]) -> Iterator[tuple[str, str | None]]:
        """Takes cases off `names`, up to the first that fails: it may have spoiled the device."""
        self.record.begin_process(home.environment)
        began = time.monotonic()
        try:
            server = Server(home.command, home.environment, case_limit=self._case_limit)
        except StreamgaugeError as refusal:
            if home == self._main:
                raise
            while names:
                name = names.pop(0)
                self.record.add(name, self._lost(name, f"its process did not start: {refusal}"))
                yield name, str(refusal)
            return
        start_up = 0.0 if home == self._main else (time.monotonic() - began) / len(names)
        with server:
            error = None
            while names and error is None:
                name = names.pop(0)
                self._spent[name] += start_up
                yield name, (error := self._try(server, name))

    def _try(self, server: Server, name: str) -> str | None:
        """Failures can be slow, so a case gets one more chance, and after a crash or hang none."""
        usual, tail = self._pace.seconds_for(name), self.cases[name].get("tail_seconds") or 0.0
        tails = self._pace.tails_for(tail, chosen=self._filtered)
        seconds = max(usual, tail) if len(self.record.rows[name]) < tails else usual
        began = time.monotonic()
        try:
            reply = server.measure(name, seconds)
        except CaseLostError as lost:
            reply = self._lost(name, lost.reason)
        self._spent[name] += (time.monotonic() - began) * usual / seconds  # tails come on top
        self.record.add(name, reply)
        if sum(bool(row.get("error_occurred")) for row in self.record.rows[name]) > 1:
            self._abandoned.add(name)
        return reply.error

    def _lost(self, name: str, reason: str) -> Reply:
        self._abandoned.add(name)
        rows = self.record.rows[name]
        return Reply({}, _error_row(rows[0]["name"] if rows else name, reason))


def require_cases(runs: Sequence[Run], pattern: str) -> None:
    """Raises if the filter has left nothing that any of the devices can run."""
    found = [(run.device, name, case) for run in runs for name, case in run.cases.items()]
    if not found:
        raise StreamgaugeError(
            f"--filter {pattern!r} matches no case; `{binaries.BENCH} --list` shows them all"
        )
    if all(case.get("skip") is not None for *_, case in found):
        device, name, case = found[0]
        raise StreamgaugeError(
            f"--filter {pattern!r} matches only cases that {device} skips, such as {name}: "
            f"{case['skip']}"
        )


def default_folder() -> Path:
    """A fresh, dated folder: in a checkout under reports/local, elsewhere in the current one."""
    in_checkout = (binaries.ROOT / "CMakeLists.txt").is_file()
    parent = binaries.ROOT / "reports" / "local" if in_checkout else Path("streamgauge-results")
    return write.create_folder(parent / f"{datetime.datetime.now():%Y-%m-%d-%H%M%S}")


def _error_row(name: str, message: str) -> Json:
    return {
        **{"name": name, "run_name": name, "run_type": "iteration", "threads": 1},
        **{"error_occurred": True, "error_message": message},
        **{"iterations": 0, "real_time": 0.0, "cpu_time": 0.0, "time_unit": "ns"},
    }
