"""Reports PyTorch's operations to the audit, which can then slow down the streams that run them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch.utils._python_dispatch import TorchDispatchMode

from streamgauge._runtime import Stream
from streamgauge._runtime import audit as native


class ReportWork(TorchDispatchMode):  # type: ignore[misc]
    """Reports each operation as work on the streams that `streams_of(args)` returns."""

    supports_higher_order_operators = True

    def __init__(self, streams_of: Callable[[object], Sequence[Stream]]) -> None:
        super().__init__()
        self._streams_of = streams_of

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        """Keeps torch.compile enabled in PyTorch 2.9 and later, so that the real code is tested."""
        return True

    def __torch_dispatch__(
        self,
        operation: Callable[..., object],
        types: object,
        args: Sequence[object] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> object:
        if getattr(operation, "is_view", False):
            return operation(*args, **(kwargs or {}))
        streams = self._streams_of(args)
        for stream in streams:
            native.before_work(stream)
        result = operation(*args, **(kwargs or {}))
        for stream in streams:
            native.after_work(stream)
        return result
