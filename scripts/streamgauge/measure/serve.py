"""The client of `streamgauge-bench --serve`: a live process that measures one case on request."""

import json
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from streamgauge.child import Child, Environment
from streamgauge.errors import StreamgaugeError

PROTOCOL = 1
START_LIMIT = 120.0  # seconds; a cold driver on a large node is slow to start
CASE_LIMIT = 30.0  # seconds that a case may take beyond twice what it was given

Json = dict[str, Any]


class CaseLostError(StreamgaugeError):
    """The process crashed or hung in a case. It is gone; a new one can measure the others."""

    def __init__(self, case: str, reason: str) -> None:
        super().__init__(f"{case} {reason}")
        self.case = case
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Reply:
    """One measurement, as Google Benchmark wrote it."""

    context: Json
    row: Json

    @property
    def error(self) -> str | None:
        return str(self.row.get("error_message", "")) if self.row.get("error_occurred") else None

    @property
    def real_ns(self) -> float:
        return float(self.row["real_time"])


class Server:
    """`with Server(["env", "X=1", binary, "--device=host:0"]) as server: server.measure(...)`."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Environment = (),
        *,
        start_limit: float = START_LIMIT,
        case_limit: float = CASE_LIMIT,
    ) -> None:
        self._case_limit = case_limit
        self._settings = dict(environment)
        self._child = Child([*command, "--serve"], environment)
        try:
            greeting = self._greeting(shlex.join(command), start_limit)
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
        """Measures for about `seconds`. A case that fails but survives gives a reply's `error`."""
        limit = 2 * seconds + self._case_limit
        self._child.send(f"{case} {seconds!r}")
        try:
            document = self._receive("benchmarks", limit)
        except TimeoutError:
            self._child.kill()
            raise CaseLostError(case, f"hung: no answer within {limit:.3g} s") from None
        if document is None:
            raise CaseLostError(case, str(self._child.finish()))
        if not document["benchmarks"]:
            self._child.kill()
            raise CaseLostError(case, "gave no measurement")
        # What was set for some cases alone does not describe the machine.
        context = {k: v for k, v in document.get("context", {}).items() if k not in self._settings}
        return Reply(context, document["benchmarks"][0])

    def _greeting(self, program: str, limit: float) -> Json:
        try:
            greeting = self._receive("protocol", limit)
        except TimeoutError:
            raise StreamgaugeError(f"{program} hung: not ready after {limit:.3g} s") from None
        if greeting is None:
            raise self._child.finish().as_error(program)
        if greeting["protocol"] != PROTOCOL:
            raise StreamgaugeError(
                f"{program} speaks protocol {greeting['protocol']}, not {PROTOCOL}; "
                "use a binary and a command line of the same release"
            )
        return greeting

    def _receive(self, key: str, limit: float) -> Json | None:
        """The next object that has `key`. Profilers and drivers print lines of their own."""
        deadline = time.monotonic() + limit
        while line := self._child.read_line(deadline):
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if isinstance(message, dict) and key in message:
                return message
        return None
