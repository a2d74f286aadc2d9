"""Benchmarks, correctness checks and regression tracking for GPU streams and events.

The runtime's names are imported on first use, so the command line runs without the compiled module.
"""

import atexit
from importlib import import_module
from typing import TYPE_CHECKING

from streamgauge.version import VERSION as __version__  # noqa: F401, N811

if TYPE_CHECKING:
    from collections.abc import Callable

    from streamgauge._runtime import *  # noqa: F403
    from streamgauge.auditing import audit as audit
    from streamgauge.memory import *  # noqa: F403
    from streamgauge.saving import save as save
    from streamgauge.timing import TimeReport as TimeReport
    from streamgauge.timing import time as time
else:
    _NAMES = {
        "_runtime": """
            Buffer Device Event ExternalStream Gate Log Stream
            backend_names current_device current_stream default_stream devices
            load_plugin set_device set_stream synchronize
            Error BadDeviceError GateTimeoutError MisuseError NotReadyError NotRecordedError
            NotTimedError OutOfMemoryError UnavailableError UnsupportedError WrongDeviceError
        """,
        "auditing": "audit",
        "memory": """
            Allocation allocate empty_cache set_memory_limit
            memory_stats memory_allocated memory_reserved
            max_memory_allocated max_memory_reserved reset_peak_memory_stats
            record_memory_history memory_snapshot dump_memory_snapshot plot_memory_history
        """,
        "saving": "save",
        "timing": "TimeReport time",
    }
    _MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        return globals()[name]

    def __dir__() -> "list[str]":
        return sorted({*globals(), *_MODULE_OF})


# The compiled module adds its shutdown hook to this list. atexit runs handlers in reverse order.
# Registering here, before that module loads, lets every handler that is registered after
# `import streamgauge` run first and still use host functions.
_at_exit: "list[Callable[[], None]]" = []
atexit.register(lambda: [hook() for hook in _at_exit])
