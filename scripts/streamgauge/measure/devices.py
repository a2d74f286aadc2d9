"""Lists the devices that the benchmark binary can use on this machine."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.benchmark import START_TIMEOUT
from streamgauge.measure.messages import find_message


@dataclass(frozen=True, slots=True)
class DeviceInfo:
    device: str
    name: str
    on_cpu: bool


@dataclass(frozen=True, slots=True)
class Inventory:
    devices: tuple[DeviceInfo, ...]
    unavailable: tuple[str, ...]  # Back ends with reasons, such as "cuda: no driver found".
    default: str

    @property
    def gpus(self) -> list[str]:
        return [info.device for info in self.devices if not info.on_cpu]

    @property
    def why_no_gpu(self) -> str | None:
        """Why the default device is not a GPU, or None if it is one."""
        if self.default in self.gpus:
            return None
        # Drop the advice after the semicolon. It says to use the CPU, which is already happening.
        causes = (line.partition("; ")[0] for line in self.unavailable)
        return "; ".join(causes) or "this build has no GPU back end"


def list_devices(plugin_flags: Sequence[str] = (), command: Sequence[str] = ()) -> Inventory:
    """`command` is a program that links the harness. The default is streamgauge-bench."""
    command = command or [binaries.find(binaries.BENCH)]
    bench = shlex.join(command)
    output, exited = capture(
        [*command, *plugin_flags, "--list-devices"], START_TIMEOUT, label=bench
    )
    if exited.status:
        raise exited.as_error(bench)
    try:
        listing = find_message(output, "devices")
        return Inventory(
            tuple(
                DeviceInfo(d["device"], d["name"], d["kind"] == "cpu") for d in listing["devices"]
            ),
            tuple(f"{entry['backend']}: {entry['reason']}" for entry in listing["unavailable"]),
            listing["default"],
        )
    except (KeyError, TypeError):
        raise StreamgaugeError(f"{bench} did not list its devices; rebuild it") from None
