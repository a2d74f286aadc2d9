"""`streamgauge devices`, and which devices the other commands take."""

from collections.abc import Sequence

from streamgauge.cli import programs
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import slurm
from streamgauge.measure.devices import list_devices
from streamgauge.render.escape import printable
from streamgauge.render.formats.text import rich_table
from streamgauge.render.report.notices import no_gpu
from streamgauge.render.report.subject import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table
from streamgauge.render.terminal import Terminal, note

EXAMPLE = "streamgauge devices --plugin ./my_backend.so"

ALL = "all"


def devices(plugins: programs.Plugins = None) -> None:
    """List the devices, and why a back end is missing."""
    inventory = list_devices(programs.plugin_flags(plugins))
    rows = [
        [
            Cell(info.device + (" (default)" if info.device == inventory.default else "")),
            Cell(CPU_NOTE if info.on_cpu else "GPU"),
            Cell(info.name),
        ]
        for info in inventory.devices
    ]
    Terminal().print(rich_table(Table([Column("Device"), Column("Kind"), Column("Name")], rows)))
    for line in inventory.unavailable:
        print(printable(f"Unavailable: {line}"))


def chosen_devices(
    named: Sequence[str], plugin_flags: Sequence[str], task: slurm.Task | None = None
) -> tuple[list[str], str | None]:
    """The devices that were `named`, or else the default and why it is no GPU. Says so aloud."""
    if "" in named:  # an unset variable must not pass for the default device
        raise StreamgaugeError("--device is empty; `streamgauge devices` lists the names")
    if named and ALL not in named:
        return list(named), None
    inventory = list_devices(plugin_flags)
    if named:
        gpus = task.gpus(inventory) if task else inventory.gpus
        cpus = [info.device for info in inventory.devices if info.on_cpu]
        return list(dict.fromkeys([*(name for name in named if name != ALL), *gpus, *cpus])), None
    if plugin_flags:  # whoever loads one means to use it
        return [inventory.default], None
    if task and (gpus := task.gpus(inventory)):
        return gpus, None
    device, why = ("host:0", slurm.NO_GPU) if task else (inventory.default, inventory.why_no_gpu)
    if why:
        note(no_gpu(device, why))
    return [device], why
