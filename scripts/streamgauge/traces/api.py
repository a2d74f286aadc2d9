"""Classifies the functions of the CUDA runtime, the CUDA driver and HIP."""

import re
from typing import Literal

Kind = Literal[
    "query",
    "record",
    "stream_wait",
    "synchronize",
    "device_synchronize",
    "launch",
    "copy",
    "async_copy",
    "memset",
    "allocation",
    "async_allocation",
    "event_create",
    "event_destroy",
    "elapsed_time",
    "stream_lifetime",
    "other",
]

# The three APIs differ mostly in their prefixes. The first pattern that matches the rest applies.
_PATTERNS: dict[Kind, str] = {
    "query": r"(Event|Stream)Query",
    "record": r"EventRecord.*",
    "stream_wait": r"StreamWait.*",
    "synchronize": r"(Event|Stream)Synchronize",
    "device_synchronize": r"(Device|Ctx|Thread)Synchronize",
    "launch": r"(Ext|Hcc)?(Module|Graph)?Launch(?!HostFunc).*",
    "async_copy": r"Memcpy.*Async",
    "copy": r"Memcpy.*",
    "memset": r"Memset.*",
    "async_allocation": r"(Malloc|Free|MemAlloc|MemFree).*Async",
    "allocation": r"(Ext|Mem)?(Host)?(Malloc|Alloc|Free).*|(Mem)?Host(Register|Unregister)"
    r"|Mem(Create|Release|Map|Unmap)",
    "event_create": r"EventCreate.*",
    "event_destroy": r"EventDestroy",
    "elapsed_time": r"EventElapsedTime",
    "stream_lifetime": r"Stream(Create.*|Destroy)",
}


def plain_name(name: str) -> str:
    """Removes the suffixes for a function's version and for the per-thread default stream."""
    return re.sub(r"(_v\d+|_ptsz|_ptds|_spt)+$", "", name)


def operation(name: str) -> str:
    """Returns "EventQuery" for cudaEventQuery, cuEventQuery and hipEventQuery."""
    found = re.fullmatch(r"(?:cuda|cu|hip)([A-Z]\w*)", name)
    return found[1] if found else ""


def kind(name: str) -> Kind:
    rest = operation(name)
    return next((kind for kind, regex in _PATTERNS.items() if re.fullmatch(regex, rest)), "other")


def is_hip(name: str) -> bool:
    return name.startswith("hip")


def is_driver(name: str) -> bool:
    return bool(re.match(r"cu[A-Z]", name))
