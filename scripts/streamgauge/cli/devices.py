"""`streamgauge devices`."""

from streamgauge.cli import options
from streamgauge.measure.devices import list_devices
from streamgauge.render.escape import printable
from streamgauge.render.formats.text import rich_table
from streamgauge.render.report.subject import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table
from streamgauge.render.terminal import Terminal

EXAMPLE = "streamgauge devices --plugin ./my_backend.so"


def devices(plugins: options.Plugins = None) -> None:
    """List the usable devices, and say why a back end is unavailable."""
    inventory = list_devices(options.plugin_flags(plugins))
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
