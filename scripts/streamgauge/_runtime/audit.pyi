from collections.abc import Callable, Sequence

from streamgauge._runtime import Stream, _DeviceLike

def run(
    operation: Callable[[], object],
    write: Callable[[bool], object],
    read: Callable[[], memoryview],
    device: _DeviceLike,
    same: Callable[[bytes, bytes], object] | None,
    patience: float,
    streams: Sequence[Stream],
    side_streams: Sequence[Stream],
    calls: int,
    inputs_on_host: bool,
) -> tuple[str, list[tuple[str, str, str]], list[str], str, list[str], list[str]]: ...
def is_observing() -> bool: ...
def before_work(stream: Stream) -> None: ...
def after_work(stream: Stream) -> None: ...
