"""Builds the document that lists the devices."""

from streamgauge.measure.devices import Inventory
from streamgauge.render.document import Document, Paragraph, Section
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.table import Cell, Column, Table


def build(inventory: Inventory) -> Document:
    rows = [
        [
            Cell(info.device + (" (default)" if info.device == inventory.default else "")),
            Cell(CPU_NOTE if info.on_cpu else "GPU"),
            Cell(info.name),
        ]
        for info in inventory.devices
    ]
    return Document(
        headline="",
        notes=[Paragraph.of(f"Unavailable: {line}") for line in inventory.unavailable],
        sections=[Section([Table([Column("Device"), Column("Kind"), Column("Name")], rows)])],
    )
