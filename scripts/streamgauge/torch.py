"""The stream safety audit for PyTorch, such as `assert_stream_safe(model, x)`."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from streamgauge import auditing, tensors
from streamgauge._runtime import (
    Device,
    ExternalStream,
    Stream,
    current_stream,
    default_stream,
    synchronize,
)
from streamgauge._runtime import audit as native
from streamgauge.torch_dispatch import ReportWork

__all__ = ["assert_stream_safe", "audit", "to_torch"]

_RESEEDING_DOUBT = (
    "The call blocked only after the audit had reset the random generators, so the audit was "
    "repeated without resetting them. cuDNN's RNNs with dropout do this in training mode. "
    "Call .eval() on the module before the audit."
)


def to_torch(stream: Stream) -> Any:
    """Returns a `torch.cuda.Stream` for a streamgauge CUDA stream, which you must keep alive."""
    # torch.cuda.ExternalStream cannot wrap the default stream. It rejects the handle 1, and it
    # creates a new stream for the handle 0.
    if stream == default_stream(stream.device):
        return torch.cuda.default_stream(stream.device.index)
    return torch.cuda.ExternalStream(stream.cuda_stream, stream.device.index)


def assert_stream_safe(fn: Callable[..., object], /, *args: object, **options: Any) -> None:
    """Raises AssertionError if the audit of `fn(*args)` is unsafe or inconclusive."""
    __tracebackhide__ = True
    report = audit(fn, *args, **options)
    if not report.safe:
        name = getattr(fn, "__qualname__", type(fn).__name__)
        raise AssertionError(f"the stream audit of {name} is {report}")


def audit(
    fn: Callable[..., object],
    /,
    *args: object,
    state: object = (),
    poison: Callable[[Tensor], Tensor] = tensors.poison,
    rtol: float | None = None,
    atol: float | None = None,
    patience: float = 0.01,
    side_streams: Sequence[Any] = (),
    calls: int = 128,
) -> auditing.AuditReport:
    """Tests `fn(*args)` for stream safety, with the audit's stream as PyTorch's current stream.

    The inputs are the CUDA tensors and the pinned tensors in `args`, which may be nested. For some
    calls, the audit replaces their values with `poison(tensor)`. At the end it restores:

    - the inputs and the random generators;
    - a module that is `fn`, has `fn` as a method, or is in `args`;
    - the modules and tensors in `state`. List there everything else that `fn` modifies, or it
      will keep values that were computed from poisoned inputs.

    The outputs are the return value of `fn`, any of these CUDA tensors that it modifies, and
    their gradients. They are compared by `torch.testing.assert_close`, with NaN equal to NaN.

    The audit discovers the streams on which PyTorch's operations run. List in `side_streams` any
    stream that only an extension uses. `calls` is the number of calls that are checked for a
    synchronization that happens only in some of them.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("pass both rtol and atol, or neither")
    target = _device_of([leaf for leaf in tensors.leaves(args) if isinstance(leaf, Tensor)])
    snapshots = tensors.Snapshots(target.is_gpu, rtol, atol)
    with contextlib.ExitStack() as cleanup:
        audited = _AuditedFunction(target, fn, args, cleanup)
        audited.prepare(state, poison)
        run = functools.partial(
            auditing.audit,
            audited.call,
            audited.write,
            lambda: audited.read(snapshots),
            device=target.device,
            same=snapshots.same,
            patience=patience,
            streams=target.streams,
            side_streams=[s if isinstance(s, Stream) else ExternalStream(s) for s in side_streams],
            calls=calls,
            inputs_on_host=not audited.has_device_inputs,
        )
        report = run()
        if "blocks_host" not in report.hazards or not audited.used_random_numbers():
            return report
        audited.reseeds = False
        unseeded = run()
        if "blocks_host" in unseeded.hazards:
            return report
        if unseeded.safe:
            return unseeded
        return dataclasses.replace(
            unseeded,
            doubts=(*unseeded.doubts, _RESEEDING_DOUBT),
            text=f"{unseeded.text}\nnot judged: {_RESEEDING_DOUBT}",
        )


class _AuditDevice:
    """One device, as streamgauge and PyTorch identify it. It is a GPU, except in tests."""

    def __init__(self, device: Device, torch_device: Any) -> None:
        self.device = device
        self.torch_device = torch_device
        self.is_gpu = torch_device.type == "cuda"
        # PyTorch reuses the streams in its pool, so the operation could get those as side streams.
        self.streams = (Stream(device), Stream(device))
        self.generators = [torch.default_generator]
        if self.is_gpu:
            self.generators.append(torch.cuda.default_generators[device.index])

    @contextlib.contextmanager
    def shared_stream(self) -> Iterator[Stream]:
        """Makes streamgauge's current stream the current stream of PyTorch too."""
        stream = current_stream(self.device)
        if not self.is_gpu:
            yield stream
            return
        with torch.cuda.stream(to_torch(stream)):
            yield stream

    def streams_of_operation(self, args: object) -> list[Stream]:
        """Returns PyTorch's current stream on this device, and on each argument's GPU."""
        if not self.is_gpu:
            return [current_stream(self.device)]
        used = {x.device for x in tensors.leaves(args) if isinstance(x, Tensor) and x.is_cuda}
        return [ExternalStream(torch.cuda.current_stream(d)) for d in {self.torch_device, *used}]


# The streams are reused because PyTorch keeps memory and workspaces for every stream it has seen.
@functools.cache
def _gpu(index: int) -> _AuditDevice:
    return _AuditDevice(Device("cuda", index), torch.device("cuda", index))


def _device_of(inputs: Sequence[Tensor]) -> _AuditDevice:
    indices = {tensor.device.index for tensor in inputs if tensor.device.type == "cuda"}
    if not indices and any(map(tensors.is_pinned, inputs)):
        indices = {torch.cuda.current_device()}
    if not indices:
        raise ValueError(
            "no argument is a CUDA tensor, and PyTorch uses no streams for other tensors; "
            "move the inputs to a GPU, or skip the test on machines without one"
        )
    if len(indices) > 1:
        raise ValueError(f"the inputs are on GPUs {sorted(indices)}; audit one GPU at a time")
    return _gpu(indices.pop())


class _AuditedFunction:
    """Adapts a function and its tensors to `auditing.audit`. `cleanup` undoes every change."""

    def __init__(
        self,
        target: _AuditDevice,
        fn: Callable[..., object],
        args: Sequence[object],
        cleanup: contextlib.ExitStack,
    ) -> None:
        self._target = target
        self._fn = fn
        self._args = args
        self._cleanup = cleanup
        self._seeds = [(generator, generator.get_state()) for generator in target.generators]
        self._writes: dict[bool, list[tuple[Tensor, Tensor]]] = {False: [], True: []}
        self._pinned: list[tensors.PinnedInput] = []
        self._changed: list[Tensor] = []
        self._trainable: list[Tensor] = []
        self._results: object = None
        self._poisoned = False
        self.has_device_inputs = bool(self._device_tensors(args))
        self.reseeds = True  # whether to reset the random generators before each call

    def prepare(self, state: object, poison: Callable[[Tensor], Tensor]) -> None:
        """Saves all tensors, and calls the function once to find those that it modifies."""
        inputs = self._device_tensors(self._args)
        owners = list(tensors.leaves([self._fn, getattr(self._fn, "__self__", ()), self._args]))
        modules = [x for x in (*owners, *tensors.leaves(state)) if isinstance(x, torch.nn.Module)]
        watched = self._device_tensors(
            [inputs, state, [[*m.parameters(), *m.buffers()] for m in modules]]
        )

        synchronize(self._target.device)
        memory = [tensors.writable(tensor) for tensor in watched]
        saved = [view.to("cpu", copy=True) for view in memory]
        poisons = [
            torch.empty_like(view).copy_(poison(view.clone())) for view in memory[: len(inputs)]
        ]
        self._trainable = [tensor for tensor in watched if tensor.requires_grad and tensor.is_leaf]
        for tensor in self._trainable:
            self._cleanup.callback(setattr, tensor, "grad", tensor.grad)
        arguments = {id(x): x for x in tensors.leaves(self._args) if isinstance(x, Tensor)}.values()
        pinned = [tensors.PinnedInput(x, poison) for x in arguments if tensors.is_pinned(x)]
        for each in pinned:
            self._cleanup.callback(each.restore)
        self._cleanup.callback(self._restore, memory, saved)

        synchronize(self._target.device)
        self._call_and_wait()
        for i, (view, before) in enumerate(zip(memory, saved, strict=True)):
            changed = not torch.equal(tensors.bits(view.cpu()), tensors.bits(before))
            if changed:
                self._changed.append(view)
            if changed or i < len(inputs):
                real = before.to(view.device)
                self._writes[False].append((view, real))
                self._writes[True].append((view, poisons[i] if i < len(inputs) else real))
        self._pinned = [each for each in pinned if self._only_reads(each)]

    def _call_and_wait(self) -> None:
        with self._target.streams[0]:
            self.call()
        synchronize(self._target.device)

    def _only_reads(self, pinned: tensors.PinnedInput) -> bool:
        """Whether the tensor is an input, and not a staging buffer or an output.

        A staging buffer may already hold the values that the function writes, so it is poisoned.
        """
        pinned.select(poisoned=True)
        with contextlib.suppress(Exception):  # The audit reports it if the poison is rejected.
            self._call_and_wait()
        synchronize(self._target.device)
        pinned.select(poisoned=False)
        return not pinned.was_modified()

    def call(self) -> None:
        with self._target.shared_stream():
            self._clear_results()
            if self.reseeds:
                self._reseed()
            # A dispatch mode changes how some operations run, which could hide that they block.
            with (
                ReportWork(self._target.streams_of_operation)
                if native.is_observing()
                else contextlib.nullcontext()
            ):
                results = self._fn(*self._args)
            self._results = (results, [tensor.grad for tensor in self._trainable])

    def write(self, poisoned: bool) -> None:
        with self._target.shared_stream() as stream:
            # If no gate is closed, the audit has just synchronized the device and will do so again.
            if not self._poisoned and all(each.query() for each in self._target.streams):
                self._poison_results(stream)
            self._poisoned = poisoned
            for each in self._pinned:
                each.select(poisoned)
            for destination, source in self._writes[poisoned]:
                tensors.copy(stream, destination, source)

    def read(self, snapshots: tensors.Snapshots) -> memoryview:
        with self._target.shared_stream() as stream:
            return snapshots.take(stream, (self._results, self._changed))

    def used_random_numbers(self) -> bool:
        return any(not torch.equal(each.get_state(), seed) for each, seed in self._seeds)

    def _device_tensors(self, values: object) -> list[Tensor]:
        found = {id(x): x for x in tensors.leaves(values) if isinstance(x, Tensor)}
        for tensor in found.values():
            tensors.require_dense(tensor)
        return [
            tensor
            for tensor in found.values()
            if tensor.device == self._target.torch_device and not tensors.is_pinned(tensor)
        ]

    def _clear_results(self) -> None:
        self._results = None
        for tensor in self._trainable:
            tensor.grad = None

    def _poison_results(self, stream: Stream) -> None:
        blocks = {x.untyped_storage(): x.dtype for x in self._device_tensors(self._results)}
        self._clear_results()
        for storage, dtype in blocks.items():
            tensors.poison_if_unused(stream, storage, dtype)

    def _reseed(self) -> None:
        for generator, seed in self._seeds:
            generator.set_state(seed)

    def _restore(self, memory: Sequence[Tensor], saved: Sequence[Tensor]) -> None:
        self._reseed()
        try:
            synchronize(self._target.device)
        finally:
            with torch.inference_mode():
                for view, before in zip(memory, saved, strict=True):
                    view.copy_(before)
        synchronize(self._target.device)
