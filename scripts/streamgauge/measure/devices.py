"""Which devices the benchmark binary can use on this machine."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.serve import START_LIMIT


@dataclass(frozen=True, slots=True)
class DeviceInfo:
    device: str
    name: str
    on_cpu: bool


@dataclass(frozen=True, slots=True)
class Inventory:
    devices: tuple[DeviceInfo, ...]
    unavailable: tuple[str, ...]  # "cuda: no driver found"
    default: str

    @property
    def gpus(self) -> list[str]:
        return [info.device for info in self.devices if not info.on_cpu]

    @property
    def why_no_gpu(self) -> str | None:
        """Why the default device is not a GPU; None if it is one."""
        if self.default in self.gpus:
            return None
        # What follows a reason's semicolon is advice to use the CPU, which is being followed.
        causes = (line.partition("; ")[0] for line in self.unavailable)
        return "; ".join(causes) or "this build has no GPU back end"


def list_devices(plugin_flags: Sequence[str] = ()) -> Inventory:
    bench = binaries.find(binaries.BENCH)
    output, ending = capture([bench, *plugin_flags, "--list-devices"], START_LIMIT)
    if ending.status:
        raise ending.as_error(bench)
    try:
        listing = json.loads(output)
        return Inventory(
            tuple(
                DeviceInfo(d["device"], d["name"], d["kind"] == "cpu") for d in listing["devices"]
            ),
            tuple(f"{entry['backend']}: {entry['reason']}" for entry in listing["unavailable"]),
            listing["default"],
        )
    except (ValueError, KeyError, TypeError):
        raise StreamgaugeError(f"{bench} gave no list of devices; build it again") from None
