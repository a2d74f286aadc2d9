"""The interface between a family's plots and the report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from streamgauge.render.document import Plot
from streamgauge.render.report.device import MeasuredDevice
from streamgauge.results.model import Case

# States a plot's finding for one device in one sentence, without a final period. If it returns
# nothing, because its cases are missing, the title gives the lowest and the highest value instead.
Title = Callable[[MeasuredDevice], str | None]


@dataclass(frozen=True, slots=True)
class Scale:
    """The quantity on an axis: the time, or a counter. `p50_ns` also shows p99 and the maximum."""

    label: str = "Time per operation"
    counter: str = ""


TIME = Scale()
PROCESS_CPU = Scale("Process CPU time", "process_cpu_ns")


class PlotSpec(Protocol):
    """A kind of plot, with the settings that a family gives it."""

    @property
    def name(self) -> str:
        """The name of the plot's files, without the suffix."""

    def claims(self, device: MeasuredDevice) -> Iterable[tuple[str, str]]:
        """Yields the name of each case that the plot can show, with the template that selected it.

        If several plots claim a case, the plot with the longest template gets it.
        """

    def arrange(self, cases: Sequence[Case]) -> Sequence[Case]:
        """Orders the cases that the plot got, and drops any for which it has no room."""

    def jobs(self, shown: Sequence[MeasuredDevice], panel: "Panel") -> list[Callable[[], Plot]]:
        """Returns functions that each draw one plot. They may run in other processes."""


@dataclass(frozen=True, slots=True)
class Panel:
    """A plot with the cases that were assigned to it."""

    family: str  # Empty if the cases come from several families.
    plot: PlotSpec
    cases: Mapping[str, Case]  # By name, in the order of the plot.
    name: str  # The plot's name, with a number appended if another panel already has that name.
