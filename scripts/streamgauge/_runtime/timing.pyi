from collections.abc import Callable
from typing import Any

from streamgauge._runtime import Stream

def time(
    work: Callable[[], object],
    stream: Stream,
    warm_up: int,
    samples: int,
    batch: int,
    flush_cache: bool,
) -> dict[str, Any]: ...
