"""`streamgauge devices`."""

from streamgauge.measure.devices import list_devices
from streamgauge.render.escape import printable
from streamgauge.render.notices import no_gpu
from streamgauge.render.subject import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table, to_terminal
from streamgauge.render.terminal import Terminal, note


def devices() -> None:
    """List the devices, and why a back end is missing."""
    inventory = list_devices()
    rows = [
        [
            Cell(info.device + (" (default)" if info.device == inventory.default else "")),
            Cell(CPU_NOTE if info.on_cpu else "GPU"),
            Cell(info.name),
        ]
        for info in inventory.devices
    ]
    Terminal().print(to_terminal(Table([Column("Device"), Column("Kind"), Column("Name")], rows)))
    for line in inventory.unavailable:
        print(printable(f"Unavailable: {line}"))


def default_device() -> tuple[str, str | None]:
    """The device for a command that names none, and why it is not a GPU. Says so aloud."""
    inventory = list_devices()
    if inventory.why_no_gpu:
        note(no_gpu(inventory.default, inventory.why_no_gpu))
    return inventory.default, inventory.why_no_gpu
