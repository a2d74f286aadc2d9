"""One device's result file, as it grows."""

import datetime
import socket
from collections.abc import Mapping
from pathlib import Path

from streamgauge.child import Environment
from streamgauge.measure.serve import Json, Reply
from streamgauge.results import write
from streamgauge.results.model import FORMAT


class Record:
    def __init__(self, device: str, cases: Mapping[str, Json], facts: Mapping[str, object]) -> None:
        """`facts` go into the context, except while they are None."""
        self.path: Path | None = None
        self.rows: dict[str, list[Json]] = {name: [] for name in cases}
        self.checks: list[Json] = []
        self.facts: Json = {
            "streamgauge_format": FORMAT,
            "date": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
            "host_name": socket.gethostname(),
            "device": device,
            "repetition": "process",
            "incomplete": "it was interrupted",
            **facts,
        }
        self._name = f"{write.slug(device)}.json"
        self._cases = list(cases.values())
        self._machine: Json = {}
        self._processes: list[Json] = []

    def begin_process(self, environment: Environment) -> None:
        self._processes.append({"environment": dict(environment)} if environment else {})

    def add(self, case: str, reply: Reply) -> None:
        """The context holds what was said first, and each process what it said differently."""
        self._machine = reply.context | self._machine
        self._processes[-1] |= {k: v for k, v in reply.context.items() if v != self._machine[k]}
        self.rows[case].append({key: _shortened(value) for key, value in reply.row.items()})

    def save(self, folder: Path, prefix: str = "") -> None:
        content = self._encoded()
        if self.path:
            write.replace(self.path, content)
        else:
            self.path = write.create(folder / f"{prefix}{self._name}", content)

    def rescue(self) -> None:
        self.path = write.rescue(self._name, self._encoded()) or self.path

    def _encoded(self) -> bytes:
        facts = {key: value for key, value in self.facts.items() if value is not None}
        return write.encode(
            {
                "cases": self._cases,
                "context": self._machine | facts,
                "checks": self.checks,
                "processes": self._processes,
                "benchmarks": [
                    row | {"family_index": family, "repetitions": len(rows), "repetition_index": n}
                    for family, rows in enumerate(filter(None, self.rows.values()))
                    for n, row in enumerate(rows)
                ],
            }
        )


def _shortened(value: object) -> object:
    """Eight digits keep a nanosecond in ten milliseconds."""
    return float(f"{value:.8g}") if isinstance(value, float) else value
