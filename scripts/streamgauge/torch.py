"""The audit for PyTorch: `assert_stream_safe(model, x)`."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from streamgauge import auditing, tensors
from streamgauge._runtime import Device, Stream, current_stream, default_stream, synchronize

__all__ = ["assert_stream_safe", "audit", "to_torch"]

_RESEEDING = (
    "The call was seen to block only after the audit had reset the random generators, as cuDNN's "
    "RNNs with dropout do in training mode, so it ran without that. Audit the module after .eval()."
)


def to_torch(stream: Stream) -> Any:
    """Returns a `torch.cuda.Stream` for a CUDA stream of ours, which you must keep alive."""
    # torch.cuda.ExternalStream rejects the default stream's handle, 1, and makes a new stream of 0.
    if stream == default_stream(stream.device):
        return torch.cuda.default_stream(stream.device.index)
    return torch.cuda.ExternalStream(stream.cuda_stream, stream.device.index)


def assert_stream_safe(fn: Callable[..., object], /, *args: object, **options: Any) -> None:
    """Raises AssertionError unless `audit` finds `fn(*args)` safe. Inconclusive is not safe."""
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
) -> auditing.AuditReport:
    """Audits `fn(*args)`, with the audit's stream as PyTorch's current one.

    The inputs are the CUDA tensors in `args`, which may be nested. They are overwritten with
    `poison(tensor)` now and then, and restored at the end. So are the random generators, a module
    that is `fn`, owns it or is in `args`, and the modules and tensors in `state`: name there
    whatever else `fn` changes, or it will keep the poison. The outputs are what `fn` returns, what
    it changes in all these, and their gradients. They are compared as by
    `torch.testing.assert_close`, with NaN equal to NaN.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("give both rtol and atol, or neither")
    place = _place_of([leaf for leaf in tensors.leaves(args) if isinstance(leaf, Tensor)])
    snapshots = tensors.Snapshots(place.is_gpu, rtol, atol)
    with contextlib.ExitStack() as cleanup:
        subject = _Subject(place, fn, args, cleanup)
        subject.prepare(state, poison)
        run = functools.partial(
            auditing.audit,
            subject.call,
            subject.write,
            lambda: subject.read(snapshots),
            device=place.device,
            same=snapshots.same,
            patience=patience,
            streams=place.streams,
        )
        report = run()
        if "blocks_host" not in report.hazards or not subject.drew_random_numbers():
            return report
        subject.reseeds = False
        unseeded = run()
        if "blocks_host" in unseeded.hazards:
            return report
        if unseeded.safe:
            return unseeded
        return dataclasses.replace(
            unseeded,
            doubts=(*unseeded.doubts, _RESEEDING),
            text=f"{unseeded.text}\nnot judged: {_RESEEDING}",
        )


class _Place:
    """A device under both libraries' names. Only the tests use one that is not a GPU."""

    def __init__(self, device: Device, torch_device: Any) -> None:
        self.device = device
        self.torch_device = torch_device
        self.is_gpu = torch_device.type == "cuda"
        # Not from PyTorch's pool, whose rotation would hand them to the operation as side streams.
        self.streams = (Stream(device), Stream(device))
        self.generators = [torch.default_generator]
        if self.is_gpu:
            self.generators.append(torch.cuda.default_generators[device.index])

    @contextlib.contextmanager
    def in_step(self) -> Iterator[Stream]:
        """Makes our current stream PyTorch's too."""
        stream = current_stream(self.device)
        if not self.is_gpu:
            yield stream
            return
        with torch.cuda.stream(to_torch(stream)):
            yield stream


@functools.cache  # for good: PyTorch keeps memory and workspaces for each stream that it has seen
def _gpu(index: int) -> _Place:
    return _Place(Device("cuda", index), torch.device("cuda", index))


def _place_of(inputs: Sequence[Tensor]) -> _Place:
    indices = {tensor.device.index for tensor in inputs if tensor.device.type == "cuda"}
    if not indices:
        raise ValueError(
            "no argument is a CUDA tensor, and PyTorch runs the others without streams, so there "
            "is nothing to audit; move the inputs to a GPU, or skip the test where there is none"
        )
    if len(indices) > 1:
        raise ValueError(f"the inputs are on GPUs {sorted(indices)}; audit one GPU at a time")
    return _gpu(indices.pop())


class _Subject:
    """A function and its tensors, as the audit wants them. `cleanup` undoes all that it does."""

    def __init__(
        self,
        place: _Place,
        fn: Callable[..., object],
        args: Sequence[object],
        cleanup: contextlib.ExitStack,
    ) -> None:
        self._place = place
        self._fn = fn
        self._args = args
        self._cleanup = cleanup
        self._seeds = [(generator, generator.get_state()) for generator in place.generators]
        self._writes: dict[bool, list[tuple[Tensor, Tensor]]] = {False: [], True: []}
        self._changed: list[Tensor] = []
        self._learning: list[Tensor] = []
        self._results: object = None
        self._poisoned = False
        self.reseeds = True  # before each call

    def prepare(self, state: object, poison: Callable[[Tensor], Tensor]) -> None:
        """Saves everything, and calls the function once to see what it changes."""
        inputs = self._ours(self._args)
        owners = list(tensors.leaves([self._fn, getattr(self._fn, "__self__", ()), self._args]))
        modules = [x for x in (*owners, *tensors.leaves(state)) if isinstance(x, torch.nn.Module)]
        watched = self._ours([inputs, state, [[*m.parameters(), *m.buffers()] for m in modules]])

        synchronize(self._place.device)
        memory = [tensors.writable(tensor) for tensor in watched]
        saved = [view.to("cpu", copy=True) for view in memory]
        poisons = [
            torch.empty_like(view).copy_(poison(view.clone())) for view in memory[: len(inputs)]
        ]
        self._learning = [tensor for tensor in watched if tensor.requires_grad and tensor.is_leaf]
        for tensor in self._learning:
            self._cleanup.callback(setattr, tensor, "grad", tensor.grad)
        self._cleanup.callback(self._restore, memory, saved)

        synchronize(self._place.device)
        with self._place.streams[0]:
            self.call()
        synchronize(self._place.device)
        for i, (view, before) in enumerate(zip(memory, saved, strict=True)):
            changed = not torch.equal(tensors.bits(view.cpu()), tensors.bits(before))
            if changed:
                self._changed.append(view)
            if changed or i < len(inputs):
                real = before.to(view.device)
                self._writes[False].append((view, real))
                self._writes[True].append((view, poisons[i] if i < len(inputs) else real))

    def call(self) -> None:
        with self._place.in_step():
            self._forget_results()
            if self.reseeds:
                self._reseed()
            self._results = (self._fn(*self._args), [tensor.grad for tensor in self._learning])

    def write(self, poisoned: bool) -> None:
        with self._place.in_step() as stream:
            # With no gate shut, the audit has drained the device and will do so again.
            if not self._poisoned and all(each.query() for each in self._place.streams):
                self._spoil_results(stream)
            self._poisoned = poisoned
            for target, source in self._writes[poisoned]:
                tensors.copy(stream, target, source)

    def read(self, snapshots: tensors.Snapshots) -> memoryview:
        with self._place.in_step() as stream:
            return snapshots.take(stream, (self._results, self._changed))

    def drew_random_numbers(self) -> bool:
        return any(not torch.equal(each.get_state(), seed) for each, seed in self._seeds)

    def _ours(self, values: object) -> list[Tensor]:
        found = {id(x): x for x in tensors.leaves(values) if isinstance(x, Tensor)}
        for tensor in found.values():
            tensors.require_dense(tensor)
        return [tensor for tensor in found.values() if tensor.device == self._place.torch_device]

    def _forget_results(self) -> None:
        self._results = None
        for tensor in self._learning:
            tensor.grad = None

    def _spoil_results(self, stream: Stream) -> None:
        blocks = {x.untyped_storage(): x.dtype for x in self._ours(self._results)}
        self._forget_results()
        for storage, dtype in blocks.items():
            tensors.spoil_if_abandoned(stream, storage, dtype)

    def _reseed(self) -> None:
        for generator, seed in self._seeds:
            generator.set_state(seed)

    def _restore(self, memory: Sequence[Tensor], saved: Sequence[Tensor]) -> None:
        self._reseed()
        try:
            synchronize(self._place.device)
        finally:
            with torch.inference_mode():
                for view, before in zip(memory, saved, strict=True):
                    view.copy_(before)
        synchronize(self._place.device)
