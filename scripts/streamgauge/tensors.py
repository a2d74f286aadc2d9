"""Finds, poisons, copies and compares PyTorch tensors for streamgauge.torch."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from streamgauge._runtime import Stream

_ALIGNMENT = 16  # the size of the widest dtype, in bytes
_PLAIN = (type(None), int, str, bytes, torch.dtype, torch.device)


def leaves(value: object) -> Iterator[Any]:
    """Yields every value inside nested tuples, lists, mappings and dataclasses."""
    if isinstance(value, Mapping):
        yield from leaves(list(value.values()))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from leaves(item)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from leaves([getattr(value, field.name) for field in dataclasses.fields(value)])
    else:
        yield value


def require_dense(tensor: Tensor) -> None:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise TypeError(
            "the audit cannot copy a sparse, quantized or nested tensor; "
            "pass and return dense tensors, and convert them inside the function"
        )


def writable(tensor: Tensor) -> Tensor:
    """Returns a view that autograd does not track, with broadcast dimensions reduced to size 1."""
    return tensor.data[tuple(slice(None if stride else 1) for stride in tensor.stride())]


def bits(tensor: Tensor) -> Tensor:
    """Returns a copy of the elements as a flat tensor of bytes."""
    flat = tensor.new_empty(tensor.numel())
    flat.view(tensor.shape).copy_(tensor)
    return flat.view(torch.uint8)


def poison(tensor: Tensor) -> Tensor:
    """Returns different values: NaN for floating-point numbers, and the negation for booleans.

    Integers may be indices, so they become 0, or 1 if all of them are already 0.
    """
    if tensor.is_floating_point() or tensor.is_complex():
        return torch.full_like(tensor, math.nan)
    if tensor.dtype == torch.bool:
        return ~tensor
    return torch.empty_like(tensor).copy_(bits(tensor).any().logical_not())


def run_in_stream_order(stream: Stream, device: Any, work: Callable[[], object]) -> None:
    """Runs tensor operations in stream order, which PyTorch does by itself only on a GPU."""

    def run() -> None:
        with torch.inference_mode():
            work()

    if device.type == "cpu":
        stream.enqueue(run)
    else:
        run()


def copy(stream: Stream, target: Tensor, source: Tensor) -> None:
    run_in_stream_order(stream, source.device, lambda: target.copy_(source, non_blocking=True))


def poison_if_unused(stream: Stream, storage: Any, dtype: Any) -> None:
    """Poisons memory that is about to return to PyTorch's cache.

    Otherwise a later call could reuse the memory, and its output would be correct too early.
    """
    if storage.resizable() and torch._C._storage_Use_Count(storage._cdata) == 1:
        whole = torch.empty(0, dtype=dtype, device=storage.device).set_(storage)
        run_in_stream_order(stream, storage.device, lambda: whole.copy_(poison(whole)))


def is_pinned(tensor: Tensor) -> bool:
    return bool(tensor.is_cpu and tensor.is_pinned())


class PinnedInput:
    """A pinned tensor that is poisoned by exchanging its memory, and never by writing to it.

    The operation may read the tensor on the host during the call, or with an asynchronous copy
    later. Both see the values that it had at the time of the call.
    """

    def __init__(self, tensor: Tensor, poison: Callable[[Tensor], Tensor]) -> None:
        self._tensor = tensor
        self._real = tensor.data
        self._saved = writable(tensor).clone()
        self._poisoned = torch.empty_like(self._real, pin_memory=tensor.is_pinned())
        self._poisoned.copy_(poison(self._real.clone()))
        self._initial = bits(self._real), bits(self._poisoned)

    def was_modified(self) -> bool:
        return not all(map(torch.equal, (bits(self._real), bits(self._poisoned)), self._initial))

    def select(self, poisoned: bool) -> None:
        self._tensor.data = self._poisoned if poisoned else self._real

    def restore(self) -> None:
        self.select(poisoned=False)
        with torch.inference_mode():
            writable(self._tensor).copy_(self._saved)


class Snapshots:
    """Copies values into one block of host memory, and compares two such blocks.

    A block starts with an index into the list of layouts. A layout holds everything except the
    tensors' elements: their dtypes and shapes, and the values that are not tensors.
    """

    def __init__(self, pinned: bool, rtol: float | None, atol: float | None) -> None:
        self._pinned = pinned
        self._tolerance = {"rtol": rtol, "atol": atol}
        self._layouts: list[list[Any]] = []
        self._block = torch.empty(0)

    def take(self, stream: Stream, values: object) -> memoryview:
        tensors, layout = [], []
        for leaf in leaves(values):
            value = torch.tensor(leaf, device="cpu") if isinstance(leaf, float | complex) else leaf
            if isinstance(value, Tensor):
                require_dense(value)
                tensors.append(value.detach())
                layout.append((value.dtype, value.shape))
            elif not isinstance(value, _PLAIN):
                raise TypeError(
                    f"the audit cannot inspect the {type(value).__name__} that the function "
                    "returned; return its tensors, alone or in tuples, lists or dicts"
                )
        plain = [leaf for leaf in leaves(values) if isinstance(leaf, _PLAIN)]
        if [layout, plain] not in self._layouts:
            self._layouts.append([layout, plain])

        size = self._offsets(layout)[-1]
        if len(self._block) < size:  # Reuse the block, because pinning memory may wait for a gate.
            self._block = torch.zeros(
                size, dtype=torch.uint8, device="cpu", pin_memory=self._pinned
            )
        view = memoryview(self._block.numpy())[:size]
        view[:_ALIGNMENT] = self._layouts.index([layout, plain]).to_bytes(_ALIGNMENT, "little")
        for slot, tensor in zip(self._slots(self._block, layout), tensors, strict=True):
            copy(stream, slot, tensor)
        return view

    def same(self, expected: bytes, actual: bytes) -> bool:
        if expected[:_ALIGNMENT] != actual[:_ALIGNMENT]:
            return False
        layout, _ = self._layouts[int.from_bytes(expected[:_ALIGNMENT], "little")]
        blocks = (torch.frombuffer(bytearray(b), dtype=torch.uint8) for b in (expected, actual))
        return all(map(self._close, *(self._slots(block, layout) for block in blocks)))

    def _close(self, expected: Tensor, actual: Tensor) -> bool:
        if not (expected.is_floating_point() or expected.is_complex()):
            return bool(torch.equal(bits(expected), bits(actual)))
        if expected.element_size() == 1:  # Few operations support 8-bit floats.
            expected, actual = expected.float(), actual.float()
        try:
            torch.testing.assert_close(actual, expected, equal_nan=True, **self._tolerance)
        except AssertionError:
            return False
        return True

    @staticmethod
    def _offsets(layout: list[Any]) -> list[int]:
        offsets = [_ALIGNMENT]
        for dtype, shape in layout:
            size = shape.numel() * dtype.itemsize
            offsets.append(offsets[-1] + size + -size % _ALIGNMENT)
        return offsets

    def _slots(self, block: Tensor, layout: list[Any]) -> Iterator[Tensor]:
        for offset, (dtype, shape) in zip(self._offsets(layout), layout, strict=False):
            yield block[offset:].view(dtype)[: shape.numel()].view(shape)
