"""The facts about this machine that decide whether a stored build or result can be reused."""

import os
import platform
import re
import shutil
from pathlib import Path

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "nvcc")
_COMPILER_VARIABLES = ("CC", "CXX", "CUDACXX", "CUDAHOSTCXX")
_BUILD_VARIABLES = re.compile(
    r"(C|CPP|CXX|CUDA|LD)FLAGS|CUDA(ARCHS|_HOME|_PATH)|(CMAKE|NVCC)_\w+"
    r"|CPATH|LIBRARY_PATH|PKG_CONFIG_PATH"
)


def cpu_model() -> str:
    """The CPU model as streamgauge-bench reports it. Google Benchmark does not record it."""
    first_core = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
    fields = dict(re.findall(r"^(.+?)\t*: (.*)$", first_core, re.MULTILINE))
    if "model name" not in fields and "CPU part" in fields:
        return f"Arm implementer {fields.get('CPU implementer', '')} part {fields['CPU part']}"
    return str(fields.get("model name", "unknown CPU"))


def kernel() -> str:
    return f"{platform.system()} {platform.release()} {platform.machine()}"


def gpu_models() -> list[str]:
    gpus = Path("/proc/driver/nvidia/gpus").glob("*/information")
    return sorted({name for gpu in gpus for name in re.findall(r"Model:\s*(.*)", gpu.read_text())})


def hardware() -> list[str]:
    """The CPU model, followed by the GPU models."""
    return [cpu_model(), *gpu_models()]


def toolchain(build: str) -> tuple[str, ...]:
    """Describes the hardware, variables and compilers on which the shell command `build` depends.

    Without these, a cached build from an old compiler would be compared with one from a new
    compiler, and the difference would be blamed on a commit.
    """
    named = {*re.findall(r"\$\{?(\w+)", build), *_COMPILER_VARIABLES} - {"PATH", "PWD"}
    variables = [
        f"{name}={value}"
        for name, value in sorted(os.environ.items())
        if name in named or _BUILD_VARIABLES.fullmatch(name)
    ]
    chosen = [word for name in _COMPILER_VARIABLES for word in os.environ.get(name, "").split()]
    files = [Path(found).resolve() for found in map(shutil.which, (*_COMPILERS, *chosen)) if found]
    return *hardware(), *variables, *(f"{file} {file.stat().st_mtime_ns}" for file in files)
