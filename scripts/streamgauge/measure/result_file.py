"""One device's result file, which is saved again as measurements are added."""

import contextlib
import datetime
import signal
import socket
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from streamgauge.child import Environment
from streamgauge.measure.benchmark import Reply
from streamgauge.measure.rows import Json
from streamgauge.results import write
from streamgauge.results.context import Context
from streamgauge.results.json_writer import encode_result


class ResultFile:
    def __init__(
        self, device: str, cases: Mapping[str, Json], context: Mapping[str, object]
    ) -> None:
        """`context` overrides what the benchmark reports. Keys whose value is None are omitted."""
        self.defaults: Json = {}  # The context values that apply if the benchmark reports none.
        self.default_commit: Json = {}
        self.path: Path | None = None
        self.checks: list[Json] = []
        self.context: Json = {
            "date": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "host_name": socket.gethostname(),
            "device": device,
            "repetition": "process",
            "incomplete": "it was interrupted",
            **context,
        }
        self._name = f"{write.slug(device)}.json"
        self._cases = list(cases.values())
        self._rows: dict[str, list[Json]] = {name: [] for name in cases}
        self._machine: Json = {}
        self._processes: list[Json] = []

    def begin_process(self, environment: Environment) -> None:
        self._processes.append({"environment": dict(environment)} if environment else {})

    def add(self, case: str, reply: Reply) -> None:
        """The context keeps the first value of each key. A process records only what differs."""
        self._machine = reply.context | self._machine
        self._processes[-1] |= {k: v for k, v in reply.context.items() if v != self._machine[k]}
        self._rows[case] += [{key: _rounded(v) for key, v in row.items()} for row in reply.rows]

    def save(self, folder: Path, prefix: str = "") -> None:
        """A signal takes effect after the save, when the file is complete and its name is known."""
        with _stop_signals_deferred():
            content = self.encode()
            if self.path:
                write.replace(self.path, content)
            else:
                self.path = write.create(folder / f"{prefix}{self._name}", content)

    def rescue(self) -> None:
        """Tries to save to the temporary folder, after `save` has failed."""
        with _stop_signals_deferred():
            self.path = write.rescue(self._name, self.encode()) or self.path

    def encode(self) -> bytes:
        context = {key: value for key, value in self.context.items() if value is not None}
        reported = Context(self._machine)
        defaults = {key: value for key, value in self.defaults.items() if not reported.text(key)}
        # The keys of a commit belong together, so they never come from two sources.
        defaults |= {} if reported.commit else self.default_commit
        return encode_result(
            self._machine | defaults | context,
            self._rows,
            cases=self._cases,
            checks=self.checks,
            processes=self._processes,
        )


@contextlib.contextmanager
def _stop_signals_deferred() -> Iterator[None]:
    """A signal mask would not do this, because any other thread can still receive the signal."""
    received: list[int] = []
    try:
        with contextlib.ExitStack() as restore:
            if threading.current_thread() is threading.main_thread():  # Only it runs handlers.
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    if callable(handler := signal.getsignal(number)):
                        restore.callback(signal.signal, number, handler)
                        signal.signal(number, lambda caught, _: received.append(caught))
            yield
    finally:
        for caught in received:
            signal.raise_signal(caught)


def _rounded(value: object) -> object:
    """Eight digits are enough to resolve a nanosecond in ten milliseconds."""
    return float(f"{value:.8g}") if isinstance(value, float) else value
