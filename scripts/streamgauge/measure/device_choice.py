"""Turns the --device options into the list of devices to use."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError
from streamgauge.measure import slurm
from streamgauge.measure.devices import list_devices

ALL = "all"


@dataclass(frozen=True, slots=True)
class DeviceChoice:
    names: Sequence[str]
    optional: Collection[str] = ()  # Added by `--device all`. A run goes on if these do not start.
    why_no_gpu: str | None = None  # Set if the default fell back to a CPU back end.


def reject_empty_device(names: Sequence[str | None]) -> None:
    """An unset shell variable must not silently select the default device."""
    if "" in names:
        raise StreamgaugeError("--device is empty; `streamgauge devices` lists the names")


def choose_devices(
    named: Sequence[str],
    plugin_flags: Sequence[str],
    task: slurm.Task | None = None,
    command: Sequence[str] = (),
) -> DeviceChoice:
    """`command` is the program that lists the devices. The default is streamgauge-bench."""
    reject_empty_device(named)
    if named and ALL not in named:
        return DeviceChoice(named)
    inventory = list_devices(plugin_flags, command)
    if named:
        explicit = [name for name in named if name != ALL]
        gpus = task.gpus(inventory) if task else inventory.gpus
        cpus = [info.device for info in inventory.devices if info.on_cpu]
        names = list(dict.fromkeys([*explicit, *gpus, *cpus]))
        return DeviceChoice(names, optional=set(names) - set(explicit))
    if plugin_flags:  # The default is then the plugin's device, whether or not it is a GPU.
        return DeviceChoice([inventory.default])
    if not task:
        return DeviceChoice([inventory.default], why_no_gpu=inventory.why_no_gpu)
    if gpus := task.gpus(inventory):
        return DeviceChoice(gpus)
    return DeviceChoice(["host:0"], why_no_gpu=slurm.NO_GPU)
