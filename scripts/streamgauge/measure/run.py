"""One device's run: every case once in each of several fresh processes, kept in one file."""

import datetime
import random
import socket
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.checks import run_checks
from streamgauge.measure.serve import CASE_LIMIT, CaseLostError, Json, Reply, Server
from streamgauge.results import write
from streamgauge.results.model import FORMAT

WHOLE_SUITE = 50  # cases that a budget is for; beyond that, they share it
SHORTEST = 0.001  # seconds for one case in one process


@dataclass(frozen=True, slots=True)
class Pace:
    """How thoroughly to measure. As the suite grows, each case's share of `budget` shrinks."""

    processes: int
    budget: float  # seconds for all cases in all processes

    def processes_for(self, cases: int) -> int:
        return max(min(self.processes, int(self.budget / (SHORTEST * max(cases, 1)))), 1)

    def seconds_per_case(self, cases: int) -> float:
        """A few cases alone are measured just as in the whole suite, so that they compare."""
        return max(self.budget / (self.processes * max(cases, WHOLE_SUITE)), SHORTEST)


QUICK = Pace(processes=3, budget=3.0)
# In a history, neighbouring commits are samples too, and a thousand files must stay quick to read.
HISTORY = Pace(processes=5, budget=17.5)
# A GPU's processes start slowly and agree well. A CPU back end's start at once, and each has its
# own luck with cores and memory, which only their number averages out.
DEFAULT = {"gpu": Pace(processes=10, budget=35.0), "cpu": Pace(processes=100, budget=20.0)}


@dataclass(frozen=True, slots=True)
class Step:
    """A case that has just been tried."""

    case: str
    error: str | None


class Run:
    """Making one starts the binary once, so a bad device or filter fails before any work."""

    def __init__(
        self,
        device: str | None,
        pace: Pace | None = None,
        *,
        program: Sequence[str] = (),
        processes: int | None = None,
        pattern: str | None = None,
        case_limit: float = CASE_LIMIT,
        why_no_gpu: str | None = None,
        facts: Mapping[str, str] | None = None,
    ) -> None:
        """`program` stands in for our binary, and `facts` go into the file's context."""
        if device == "":  # an unset variable must not pass for the default device
            raise StreamgaugeError("--device is empty; `streamgauge devices` lists the names")
        self._command = [*program] or [binaries.find(binaries.BENCH)]
        if device:
            self._command.append(f"--device={device}")
        if pattern:
            self._command.append(f"--filter={pattern}")
        with Server(self._command) as server:
            self.device = server.device
            self.names = server.runnable
        pace = pace or DEFAULT[server.device_kind]
        self.processes = processes or pace.processes_for(len(self.names))
        self.path: Path | None = None
        self._cases = server.cases
        self._case_limit = case_limit
        self._seconds = pace.seconds_per_case(len(self.names))
        self._rows: dict[str, list[Json]] = {name: [] for name in self.names}
        self._abandoned: set[str] = set()
        self._checks: list[Json] = []
        self._machine: Json = {}
        self._drift: list[Json] = []
        self._facts: Json = {
            "streamgauge_format": FORMAT,
            "date": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "host_name": socket.gethostname(),
            "device": self.device,
            "device_kind": server.device_kind,
            "repetition": "process",
            "seconds_per_case": f"{self._seconds:.3g}",
            "why_no_gpu": why_no_gpu,
            "incomplete": "it was interrupted",
            **(facts or {}),
        }

    def check(self, checker: str | None = None) -> None:
        """Runs the rules. If they cannot be run, the file says why and measuring goes on."""
        try:
            self._checks = run_checks(self.device, checker)
        except StreamgaugeError as error:
            self._facts["checks_error"] = str(error)

    def measure(self, folder: Path, prefix: str = "") -> Generator[Step, None, None]:
        """Saves after each process, and however it ends. Close the iterator if you leave it."""
        wanted = folder / f"{prefix}{write.slug(self.device)}.json"
        try:
            for _ in range(self.processes):
                names = [name for name in self.names if name not in self._abandoned]
                random.shuffle(names)
                while names:
                    yield from self._one_process(names)
                self._save(wanted)
            self._facts["incomplete"] = None
        except StreamgaugeError as error:
            self._facts["incomplete"] = str(error)
        finally:
            self._save(wanted)

    def _one_process(self, names: list[str]) -> Iterator[Step]:
        """Takes cases off `names`, up to the first that fails: it may have spoiled the device."""
        with Server(self._command, case_limit=self._case_limit) as server:
            drift: Json = {}
            self._drift.append(drift)
            error = None
            while names and error is None:
                name = names.pop()
                reply = self._try(server, name)
                self._machine = self._machine or reply.context
                drift |= {k: v for k, v in reply.context.items() if v != self._machine.get(k)}
                error = reply.error
                yield Step(name, error)

    def _try(self, server: Server, name: str) -> Reply:
        """Failures can be slow, so a case gets one more chance, and after a crash or hang none."""
        rows = self._rows[name]
        try:
            reply = server.measure(name, self._seconds)
        except CaseLostError as lost:
            self._abandoned.add(name)
            reply = Reply({}, _error_row(rows[0]["name"] if rows else name, lost.reason))
        rows.append(reply.row)
        if sum(bool(row.get("error_occurred")) for row in rows) > 1:
            self._abandoned.add(name)
        return reply

    def _save(self, wanted: Path) -> None:
        facts = {key: value for key, value in self._facts.items() if value is not None}
        content = write.encode(
            {
                "cases": self._cases,
                "context": self._machine | facts,
                "checks": self._checks,
                "processes": self._drift,
                "benchmarks": [
                    {key: _shortened(value) for key, value in row.items()}
                    | {"family_index": family, "repetitions": len(rows), "repetition_index": index}
                    for family, rows in enumerate(self._rows.values())
                    for index, row in enumerate(rows)
                ],
            }
        )
        if self.path:
            write.replace(self.path, content)
        else:
            self.path = write.create(wanted, content)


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


def _shortened(value: object) -> object:
    """Eight digits keep a nanosecond in ten milliseconds."""
    return float(f"{value:.8g}") if isinstance(value, float) else value
