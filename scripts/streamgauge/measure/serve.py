"""The client of `streamgauge-bench --serve`, a process that measures one case per request."""

import shlex
import time
from collections.abc import Sequence

from streamgauge.child import Child, Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure.benchmark import START_TIMEOUT, Reply
from streamgauge.measure.command_line import extra_timeout, own_seconds
from streamgauge.measure.messages import find_message
from streamgauge.measure.rows import Json

PROTOCOL = 1
CASE_TIMEOUT = 30.0  # seconds that a case may take on top of twice its requested time


class CaseLostError(StreamgaugeError):
    """The process crashed or hung during a case, and has been stopped."""

    def __init__(self, case: str, reason: str) -> None:
        super().__init__(f"{case} {reason}")
        self.reason = reason


class Server:
    """One running process. Use it as a context manager, which ends the process."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Environment = (),
        *,
        start_timeout: float = START_TIMEOUT,
        case_timeout: float = CASE_TIMEOUT,
    ) -> None:
        self._case_timeout = case_timeout + extra_timeout(command)
        self._variables = dict(environment)
        # Release 0.1 obeys only the request, and must measure for as long as a newer binary does.
        self._own_seconds = own_seconds(command)
        self._child = Child([*command, "--serve"], environment)
        try:
            greeting = self._read_greeting(shlex.join(command), start_timeout)
        except BaseException:
            self._child.kill()
            raise
        self.device: str = greeting["device"]
        self.device_kind: str = greeting["device_kind"]
        self.cases: list[Json] = greeting["cases"]

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self._child.kill()
        else:
            self._child.finish()

    def measure(self, case: str, seconds: float) -> Reply:
        """Measures for about `seconds`. Raises CaseLostError if the process crashes or hangs."""
        seconds = self._own_seconds or seconds
        timeout = 2 * seconds + self._case_timeout
        self._child.send(f"{case} {seconds!r}")
        try:
            document = self._receive("benchmarks", timeout)
        except TimeoutError:
            self._child.kill()
            raise CaseLostError(case, f"hung: no answer within {timeout:.3g} s") from None
        if document is None:
            raise CaseLostError(case, str(self._child.finish()))
        if not document["benchmarks"]:
            self._child.kill()
            raise CaseLostError(case, "returned no measurement")
        # Variables that were set only for this process do not describe the machine.
        context = {k: v for k, v in document.get("context", {}).items() if k not in self._variables}
        return Reply(context, (_median_repetition(document["benchmarks"]),))

    def _read_greeting(self, program: str, timeout: float) -> Json:
        try:
            greeting = self._receive("protocol", timeout)
        except TimeoutError:
            raise StreamgaugeError(f"{program} hung: not ready after {timeout:.3g} s") from None
        if greeting is None:
            raise self._child.finish().as_error(program)
        if greeting["protocol"] != PROTOCOL:
            raise StreamgaugeError(
                f"{program} uses protocol {greeting['protocol']}, not {PROTOCOL}; "
                "use a binary from the same release as the streamgauge command"
            )
        return greeting

    def _receive(self, key: str, timeout: float) -> Json | None:
        """Returns the next JSON object with `key`. Skips lines that profilers and drivers print."""
        deadline = time.monotonic() + timeout
        while line := self._child.read_line(deadline):
            if message := find_message(line, key):
                return message
        return None


def _median_repetition(rows: Sequence[Json]) -> Json:
    """Returns the row of a failure if there is one. --benchmark_repetitions gives several rows."""
    if failed := [row for row in rows if row.get("error_occurred")]:
        return failed[0]
    repetitions = [row for row in rows if row.get("run_type") != "aggregate"] or rows
    return sorted(repetitions, key=lambda row: row.get("real_time", 0))[len(repetitions) // 2]
