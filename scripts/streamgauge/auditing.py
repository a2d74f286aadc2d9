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

    hazard: str  # early_work, blocks_host, unjoined_work or default_stream
    seen: str  # what the audit observed
    fix: str  # the usual way to correct it


@dataclass(frozen=True)
class AuditReport:
    """An audit's result. It is true only if the verdict is safe, so `assert audit(...)` works."""

    verdict: str  # safe, unsafe or inconclusive
    findings: tuple[Finding, ...]
    doubts: tuple[str, ...]  # what the audit could not decide, and why
    text: str = field(repr=False)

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
) -> AuditReport:
    """Tests `operation` for stream safety. Nothing else should use the device during the audit.

    Args:
        operation: Called many times on this thread, while gates hold back different streams.
        write: `write(poisoned)` queues a write of every input on the current stream. If `poisoned`
            is true, it must write values that change the outputs. It must not block.
        read: Queues a copy of the outputs to the host, and returns the contiguous buffer that will
            receive them. It must not block.
        device: The device to use. Defaults to the current device.
        same: `same(expected, actual)` decides whether outputs match those of the warm-up call. By
            default they must be equal byte for byte.
        patience: A call is suspected of blocking if it takes this many seconds longer than usual.
        streams: Two streams to use instead of new ones.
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

    verdict, findings, doubts, text = native.run(
        operation, write, read_bytes, device, same, patience, streams
    )
    return AuditReport(verdict, tuple(Finding(*each) for each in findings), tuple(doubts), text)
