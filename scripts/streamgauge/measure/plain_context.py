"""Describes the machine for a plain Google Benchmark program, which records little of it."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from streamgauge.child import Environment
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries, machine
from streamgauge.measure.rows import Json
from streamgauge.measure.serve import Server

# The other keys of streamgauge-bench describe its own build and process, and not the machine.
_HOST_KEYS = ("cpu_quota", "cpu_governor", "hypervisor")
_GPU_KEYS = (
    *("device_name", "gpu_uuid", "compute_capability", "driver_version", "cuda_driver"),
    *("mig", "mps", "persistence_mode", "display_watchdog", "confidential_computing"),
    *("gpu_sm_clock_mhz", "gpu_memory_clock_mhz", "gpu_throttle_reasons", "gpu_other_processes"),
    *("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING"),
    *("CUDA_MODULE_LOADING", "CUDA_VISIBLE_DEVICES"),
)
_CHEAPEST_CASE = "floor/atomic_load"


def describe_machine(command: Sequence[str], log: Callable[[str], None]) -> Json:
    """Asks streamgauge-bench, so that the keys have the same meaning in every result file.

    The GPU is the first one that `command` can see, which is the one that CUDA uses by default.
    """
    context: Json = {"cpu_model": machine.cpu_model(), "kernel": machine.kernel()}
    try:
        with Server([binaries.find(binaries.BENCH)], _assignments(command)) as server:
            reported = server.measure(_CHEAPEST_CASE, 0.001).context | dict(_assignments(command))
    except StreamgaugeError as error:
        log(f"warning: the GPU and its driver are not recorded: {error}")
        return context
    has_gpu = server.device_kind == "gpu"
    if not has_gpu and machine.gpu_models():
        log("warning: no GPU is recorded, because none is usable; `streamgauge devices` says why")
    keys = _HOST_KEYS + (_GPU_KEYS if has_gpu else ())
    return context | {key: reported[key] for key in keys if key in reported}


def _assignments(command: Sequence[str]) -> Environment:
    """Returns the variables that a command such as `env CUDA_VISIBLE_DEVICES=1 ./bench` sets."""
    words = command[1:] if Path(command[0]).name == "env" else ()
    pairs = (word.partition("=") for word in words)
    leading = itertools.takewhile(lambda pair: pair[1] and pair[0].isidentifier(), pairs)
    return tuple((name, value) for name, _, value in leading if name.startswith("CUDA_"))
