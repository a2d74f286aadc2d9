"""The heading and the plots of each family of cases.

A module in this folder is named after its family and defines `TITLE` and `PLOTS`. It is found
automatically. A family without a module still gets a plot of its times and its rows in the table.
"""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from streamgauge.render.report.plots.panel import PlotSpec

# The order of the report. Families that are not listed here follow in alphabetical order.
_ORDER = (
    *("query", "timing", "wait", "sync", "launch", "poll", "create", "wake"),
    *("dependency", "flag", "overlap", "layer", "memory", "lstm", "floor"),
)


@dataclass(frozen=True, slots=True)
class Family:
    name: str
    title: str  # The heading of its section.
    plots: Sequence[PlotSpec]


def _load(name: str) -> Family:
    module = import_module(f"{__name__}.{name}")
    return Family(name, module.TITLE, module.PLOTS)


_FOUND = sorted(module.name for module in pkgutil.iter_modules(__path__))
FAMILIES = tuple(map(_load, dict.fromkeys([*_ORDER, *_FOUND])))
