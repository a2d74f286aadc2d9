"""Checks that an operation is correctly ordered on the current stream."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from streamgauge._runtime import Stream
from streamgauge._runtime import audit as native

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from streamgauge._runtime import _DeviceLike


@dataclass(frozen=True)
class Finding:
    """One stream safety hazard that the audit detected."""

    # early_work, blocks_host, unjoined_work, default_stream, host_overwrite or stream_race
    hazard: str
    seen: str  # what the audit observed
    fix: str  # the usual way to correct it


@dataclass(frozen=True)
class AuditReport:
    """An audit's result. It is true only if the verdict is safe, so `assert audit(...)` works."""

    verdict: str  # safe, unsafe or inconclusive
    findings: tuple[Finding, ...]
    doubts: tuple[str, ...]  # what the audit could not decide, and why
    text: str = field(repr=False)
    tested: tuple[str, ...] = ()  # the experiments that ran
    untested: tuple[str, ...] = ()  # the experiments that did not, and the audit's limits

    @property
    def hazards(self) -> tuple[str, ...]:
        return tuple(finding.hazard for finding in self.findings)

    @property
    def safe(self) -> bool:
        return self.verdict == "safe"

    def __bool__(self) -> bool:
        return self.safe

    def __str__(self) -> str:
        return self.text


def audit(
    operation: Callable[[], object],
    write: Callable[[bool], object],
    read: Callable[[], Buffer],
    *,
    device: _DeviceLike = None,
    same: Callable[[bytes, bytes], object] | None = None,
    patience: float = 0.01,
    streams: Sequence[Stream] = (),
    side_streams: Sequence[Stream] = (),
    calls: int = 128,
    inputs_on_host: bool = False,
) -> AuditReport:
    """Tests `operation` for stream safety. Nothing else should use the device during the audit.

    Args:
        operation: Called many times on this thread, while gates hold back different streams.
        write: `write(poisoned)` queues a write of every input on the current stream. If `poisoned`
            is true, it must write values that change the outputs. It must not block. An input that
            the operation reads on the host during the call is set directly instead.
        read: Queues a copy of the outputs to the host, and returns the contiguous buffer that will
            receive them. It must not block.
        device: The device to use. Defaults to the current device.
        same: `same(expected, actual)` decides whether outputs match those of the warm-up call. By
            default they must be equal byte for byte.
        patience: A call is suspected of blocking if it takes this many seconds longer than usual.
        streams: Two streams to use instead of new ones.
        side_streams: Streams that the operation uses only through their native handles. The audit
            discovers all other side streams by itself.
        calls: How many calls are checked for a synchronization that happens only in some of them.
        inputs_on_host: Declares that the operation reads all its inputs on the host.
    """

    def read_bytes() -> memoryview:
        outputs = read()
        try:
            return memoryview(outputs).cast("B")
        except TypeError as error:
            raise TypeError(
                "`read` must return a contiguous buffer that is not empty, such as a "
                f"bytearray or a NumPy array; it returned a {type(outputs).__name__}"
            ) from error

    verdict, findings, doubts, text, tested, untested = native.run(
        operation,
        write,
        read_bytes,
        device,
        same,
        patience,
        streams,
        side_streams,
        calls,
        inputs_on_host,
    )
    found = tuple(Finding(*each) for each in findings)
    return AuditReport(verdict, found, tuple(doubts), text, tuple(tested), tuple(untested))
