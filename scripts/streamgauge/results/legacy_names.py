"""Derives `core`, `template` and `axes` from the name of a case that does not declare them.

The files and binaries of release 0.1 lack these keys. The patterns describe the cases of that
release, so they do not change when a case is added. No other module parses a case's name for them.
"""

import re
from functools import lru_cache

from streamgauge.results.model import Axis

CORE_PATTERN = r"^((floor|query|timing|wait)/|(sync/round_trip|launch/throughput)$)"

# The name of the axis that follows each prefix. The first match applies.
_AXIS_NAMES = {
    r"poll/scan": "events",
    r"poll/(one_event|own_event|(launch|query)_beside_(polls|syncs))": "threads",
    r"wake/idle_device|overlap/streams|memory/record_stream": "streams",
    r"wake/\w+|dependency/second_stream|timing/error_\w+": "length",
    r"overlap/connections": "connections",
    r"memory/pending": "frees",
}
_LABEL = re.compile(r"([1-9]\d{0,8})([a-z_]*)")
_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


@lru_cache(maxsize=4096)
def is_core(name: str) -> bool:
    return bool(re.match(CORE_PATTERN, name))


@lru_cache(maxsize=4096)
def template_and_axes(name: str) -> tuple[str, tuple[Axis, ...]]:
    prefix, _, label = name.rpartition("/")
    if parts := _LABEL.fullmatch(label):
        number, suffix = int(parts[1]), parts[2]
        value, unit = (
            (number * _NANOSECONDS[suffix], "ns") if suffix in _NANOSECONDS else (number, "")
        )
        for pattern, axis in _AXIS_NAMES.items():
            if re.fullmatch(pattern, prefix):
                return f"{prefix}/{{{axis}}}", (Axis(axis, value, unit, label),)
    return name, ()
