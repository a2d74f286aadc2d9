"""Interprets the `context` object of a result file. No other module parses its values."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cached_property
from pathlib import PurePath

# The keys that can change a measurement although the measured code is the same.
SETUP_KEYS = (
    *("device_name", "cpu_model", "num_cpus", "cpu_governor", "hypervisor", "kernel", "mig"),
    *("mps", "persistence_mode", "display_watchdog", "confidential_computing"),
    *("driver_version", "cuda_driver", "cuda_runtime", "compiler", "build_type"),
    *("benchmark_version", "library_version", "library_build_type"),
    *("nvbench_version", "ecc", "python_version", "timer"),
    *("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING"),
)
_IDENTITY_KEYS = (
    *("commit", "series", "paired_window"),
    *("host_name", "device", "device_kind", "gpu_uuid"),
)
# A GPU lowers its clocks for harmless reasons too, such as being idle. These words mark the others.
_THROTTLE_WORDS = ("slowdown", "thermal", "power")
_CLOCK_KEYS = {
    "CPU": "mhz_per_cpu",
    "GPU": "gpu_sm_clock_mhz",
    "GPU memory": "gpu_memory_clock_mhz",
}


@dataclass(frozen=True, eq=False)
class Context(Mapping[str, object]):
    """The machine, device and build that a result was measured on.

    As a mapping, it holds the file's keys and values unchanged. The attributes interpret them, so
    that all readers agree. A string attribute is empty if the file does not know its value.
    """

    raw: Mapping[str, object] = field(default_factory=dict)

    def __getitem__(self, key: str) -> object:
        return self.raw[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.raw)

    def __len__(self) -> int:
        return len(self.raw)

    def text(self, key: str) -> str:
        """Returns a value as a string, which is empty if the value is absent or "unknown"."""
        value = self.raw.get(key)
        return "" if value in (None, "unknown") else str(value)

    @property
    def device(self) -> str:
        """The back end and the index, such as "cuda:0"."""
        return self.text("device")

    @property
    def backend(self) -> str:
        return self.device.partition(":")[0]

    @property
    def device_name(self) -> str:
        return self.text("device_name")

    @property
    def on_cpu(self) -> bool:
        """Whether the device is a CPU back end instead of a GPU."""
        return self.text("device_kind") == "cpu"

    @property
    def gpu_uuid(self) -> str:
        return self.text("gpu_uuid")

    @property
    def driver_version(self) -> str:
        return self.text("driver_version")

    @property
    def executable(self) -> str:
        return self.text("executable")

    @property
    def host_name(self) -> str:
        return self.text("host_name")

    @property
    def cpu_model(self) -> str:
        return self.text("cpu_model")

    @property
    def is_virtual(self) -> bool:
        """Whether the machine is known to be a virtual one."""
        return self.text("hypervisor") not in ("", "none")

    @property
    def cache_sizes(self) -> tuple[int, ...]:
        """The size of each CPU cache, in bytes."""
        caches = self.raw.get("caches")
        if not isinstance(caches, list):
            return ()
        sizes = (cache.get("size") for cache in caches if isinstance(cache, dict))
        return tuple(size for size in sizes if isinstance(size, int))

    @property
    def hardware(self) -> str:
        """The back end, the device model and the CPU model, such as "cuda H100 on Xeon"."""
        cpu = self.cpu_model
        if not cpu and self.cache_sizes:
            # The files of other programs name no CPU. Its cache sizes are the best identifier.
            kilobytes = "/".join(str(size // 1024) for size in self.cache_sizes)
            cpu = f"a CPU with caches of {kilobytes} KiB"
        name = "" if self.device_name == cpu else self.device_name
        device = " ".join(filter(None, (self.backend, name)))
        return " on ".join(filter(None, (device, cpu))) or "unnamed machine"

    @property
    def origin(self) -> tuple[object, ...]:
        """A hashable value that identifies when, where and on which code the run was made."""
        return self.date, self.dirty, *map(self.text, SETUP_KEYS + _IDENTITY_KEYS)

    @property
    def scalars(self) -> dict[str, str]:
        """Every string, number and Boolean as text. Booleans are spelled "true" and "false"."""
        values = {**self.raw, "dirty": self.dirty} if self.text("dirty") else self.raw
        return {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in values.items()
            if isinstance(value, str | int | float)
        }

    @property
    def num_cpus(self) -> float | None:
        return _number(self.raw.get("num_cpus"))

    @property
    def load(self) -> float | None:
        """The load average over the minute before the run."""
        averages = self.raw.get("load_avg")
        return _number(averages[0]) if isinstance(averages, list) and averages else None

    @property
    def clocks_mhz(self) -> dict[str, float]:
        """The clock rates at the start of the run, under "CPU", "GPU" and "GPU memory"."""
        return {name: mhz for name, key in _CLOCK_KEYS.items() if (mhz := _number(self.get(key)))}

    @property
    def throttle_reasons(self) -> tuple[str, ...]:
        """The reasons why the GPU's clocks were lowered, without the harmless ones."""
        reasons = self.text("gpu_throttle_reasons").split(", ")
        return tuple(each for each in reasons if any(word in each for word in _THROTTLE_WORDS))

    @property
    def gpu_has_other_processes(self) -> bool:
        return bool(re.fullmatch(r"0*[1-9]\d*", self.text("gpu_other_processes")))

    @property
    def mps(self) -> bool:
        """Whether the GPU was shared through the Multi-Process Service."""
        return self.text("mps") == "on"

    @property
    def display_watchdog(self) -> bool:
        return self.text("display_watchdog") == "on"

    @property
    def confidential_computing(self) -> bool:
        return self.text("confidential_computing") == "on"

    @property
    def persistence_mode_off(self) -> bool:
        """Whether persistence mode is known to have been off."""
        return self.text("persistence_mode") == "off"

    @property
    def launch_blocking(self) -> bool:
        """Whether CUDA_LAUNCH_BLOCKING made each launch on a GPU wait for its kernel."""
        return self.text("CUDA_LAUNCH_BLOCKING") == "1" and not self.on_cpu

    @property
    def commit(self) -> str:
        return self.text("commit")

    @property
    def build(self) -> str:
        """Identifies the program and its commit. It is empty unless both are known."""
        program = PurePath(self.executable).name
        return f"{program} {self.commit}" if program and self.commit else ""

    @property
    def dirty(self) -> bool:
        """Whether the build had uncommitted changes."""
        return self.text("dirty").lower() in ("true", "1")

    @property
    def debug_build(self) -> bool:
        return self.text("build_type").lower() == "debug"

    @property
    def library_version(self) -> tuple[int, int] | None:
        """Google Benchmark's major and minor version, which it records since 1.8.4."""
        version = re.match(r"v?(\d{1,4})\.(\d{1,4})", self.text("library_version"))
        return (int(version[1]), int(version[2])) if version else None

    @cached_property
    def date(self) -> datetime | None:
        """When the result was measured."""
        return _parse_date(self.text("date"))

    @cached_property
    def commit_date(self) -> datetime | None:
        return _parse_date(self.text("commit_date"))

    @property
    def series(self) -> str:
        """The name of the history that the user assigned this result to."""
        return self.text("series")

    @property
    def window(self) -> str:
        """Results with the same window were measured in shared rounds, one sample per round."""
        return self.text("paired_window")

    @property
    def is_reference(self) -> bool:
        """Whether an earlier commit was measured again only to connect its window to a history."""
        return bool(self.window) and self.text("paired_reference") == "true"

    @property
    def sample_is_process(self) -> bool:
        """Whether each sample came from a new process. If not, one process took them all."""
        return self.text("repetition") == "process"

    @property
    def measured_with(self) -> str:
        """The tool that took the times. It is empty for a Google Benchmark program."""
        return self.text("measured_with")

    @property
    def process_token(self) -> str:
        """Files with the same token were saved by one process."""
        return self.text("process_token")

    @property
    def incomplete(self) -> str:
        """The reason why the run ended early."""
        return self.text("incomplete")

    @property
    def checks_error(self) -> str:
        """The reason why the rules could not be checked."""
        return self.text("checks_error")

    @property
    def why_no_gpu(self) -> str:
        """The reason why the default device was not a GPU."""
        return self.text("why_no_gpu")


def _number(value: object) -> float | None:
    """Returns a finite number that is not negative. Our own keys hold their numbers as strings."""
    with suppress(ValueError):
        if 0 <= (number := float(str(value))) < math.inf:
            return number
    return None


def _parse_date(text: str) -> datetime | None:
    """Accepts all three date formats of Google Benchmark. The time zone defaults to UTC."""
    with suppress(ValueError):
        return datetime.strptime(text, "%m/%d/%y %H:%M:%S").replace(tzinfo=timezone.utc)
    with suppress(ValueError):
        date = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return date if date.tzinfo else date.replace(tzinfo=timezone.utc)
    return None
