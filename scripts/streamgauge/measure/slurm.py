"""The current Slurm task: its GPUs, and a unique name for its files."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamgauge.errors import StreamgaugeError
from streamgauge.measure.devices import Inventory
from streamgauge.results.write import slug

NO_GPU = "Slurm gave this task no GPU; ask for one with --gpus-per-task=1"


@dataclass(frozen=True, slots=True)
class Task:
    node: str
    id: str  # JOB.STEP.RANK
    local_rank: int
    local_tasks: int
    node_gpus: int  # The number of GPUs that the step's tasks on this node share.

    @property
    def name(self) -> str:
        return f"{slug(self.node)}-{slug(self.id)}"

    @property
    def context(self) -> dict[str, str]:
        return {"host_name": self.node, "slurm_task": self.id}

    def gpus(self, inventory: Inventory) -> list[str]:
        """Returns this task's GPUs. Without device cgroups, it can also see other jobs' GPUs."""
        if not self.node_gpus:
            return []
        visible = _physical_gpus(inventory)
        if not visible:
            raise StreamgaugeError(
                f"Slurm gave {self.node} a GPU, but none is usable ({inventory.why_no_gpu}); "
                "check the node's driver, or give --device host"
            )
        if len(visible) < self.node_gpus:  # Slurm has bound each task to its own GPUs.
            return visible
        if own := visible[self.local_rank :: self.local_tasks]:
            return own
        raise StreamgaugeError(
            f"{self.node} has more tasks ({self.local_tasks}) than GPUs ({len(visible)}), and "
            "tasks that share a GPU slow each other down; start them with --gpus-per-task=1"
        )

    def require_own_gpus(
        self, devices: Sequence[str], inventory: Inventory, advice: str = "leave out --device"
    ) -> None:
        """Raises StreamgaugeError if `devices` includes a GPU of another task on this node."""
        named = set(_physical_gpus(inventory)).intersection(devices)
        if self.node_gpus and named and (taken := named.difference(self.gpus(inventory))):
            raise StreamgaugeError(
                f"{min(taken)} belongs to another task on {self.node}; {advice}, "
                "or start the tasks with --gpus-per-task=1"
            )


def _physical_gpus(inventory: Inventory) -> list[str]:
    """OpenCL also lists the GPUs that CUDA lists, and each must count only once."""
    return [gpu for gpu in inventory.gpus if gpu.startswith("cuda:")] or inventory.gpus


def current_task(environment: Mapping[str, str] = os.environ) -> Task | None:
    """Returns the `srun` or job array task, if any. A shell under `srun --pty` does not count."""
    step = environment.get("SLURM_STEP_ID")
    if not (step or "SLURM_ARRAY_TASK_ID" in environment) or _in_interactive_shell(environment):
        return None

    def number(name: str) -> int:
        value = environment.get(f"SLURM_{name}", "")
        return int(value) if value.isdecimal() else 0

    # "2(x3),1" means three nodes with two tasks each, and then a node with one task.
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", environment.get("SLURM_STEP_TASKS_PER_NODE", ""))
    tasks = [int(each) for each, nodes in runs for _ in range(int(nodes or 1))]
    return Task(
        environment.get("SLURMD_NODENAME") or os.uname().nodename,
        f"{number('JOB_ID')}.{step or 'batch'}.{number('PROCID')}",
        number("LOCALID"),
        max([number("LOCALID") + 1, *tasks[number("NODEID") :][:1]]),
        number("GPUS_ON_NODE") or len(re.findall(r"\d+", environment.get("SLURM_STEP_GPUS", ""))),
    )


def _in_interactive_shell(environment: Mapping[str, str]) -> bool:
    """The tasks that such a shell starts inherit SLURM_PTY_PORT, but not its terminal."""
    if "SLURM_PTY_PORT" not in environment or environment.get("SLURM_PROCID", "0") != "0":
        return False  # Only the first task of `srun --pty` gets a terminal.
    try:
        os.close(os.open(os.ctermid(), os.O_RDONLY | os.O_NOCTTY))
    except OSError:
        return False
    return True
