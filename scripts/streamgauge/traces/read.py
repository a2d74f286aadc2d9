"""Loads a trace in any supported format. The content decides the format, and not the name."""

import contextlib
import gzip
import shlex
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from streamgauge.results.google_benchmark import errors_from
from streamgauge.traces import nsight
from streamgauge.traces.model import Trace

MAX_BYTES = 4 * 2**30

_CHUNK = 2**16


def load(path: Path) -> Trace:
    """On failure, raises StreamgaugeError with the name and the cause."""
    with errors_from(str(path)):
        try:
            return _load(path)
        except (OSError, zlib.error) as error:
            raise ValueError(f"cannot be read: {getattr(error, 'strerror', '') or error}") from None


def _load(path: Path) -> Trace:
    if path.suffix in (".nsys-rep", ".qdrep"):
        command = f"{nsight.EXPORT} {shlex.quote(str(path))}"
        raise ValueError(f"is a report of Nsight Systems; export it first with `{command}`")
    if path.exists() and not path.is_file():
        raise ValueError("is not a regular file; pass the path of one trace")
    is_compressed = _is_compressed(path)
    size, is_whole = _measure(path) if is_compressed else (path.stat().st_size, True)
    if size > MAX_BYTES:
        raise ValueError(f"is over {MAX_BYTES // 2**30} GB uncompressed; trace fewer steps")
    if not size:
        raise ValueError("is empty")

    if not next(_chunks(path)).startswith(b"SQLite format 3\0"):
        if not find_spec("ijson"):  # A bundle's other commands must work without it.
            raise ValueError("cannot be read without the package ijson; run `pip install ijson`")
        from streamgauge.traces import pytorch

        trace = pytorch.read(_chunks(path), str(path))
    elif is_compressed:
        with tempfile.NamedTemporaryFile(prefix="streamgauge-") as copy:
            copy.writelines(_chunks(path))
            copy.flush()
            trace = nsight.read(Path(copy.name), str(path))
    else:
        trace = nsight.read(path, str(path))
    if is_whole or "is truncated" in trace.damage:
        return trace
    return replace(trace, damage=["is truncated", *trace.damage])


def _is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _measure(archive: Path) -> tuple[int, bool]:
    """Returns the uncompressed size, up to just over the limit, and whether the archive is whole.

    This pass is many times faster than parsing, so a file that is too large is refused early.
    """
    size = 0
    with gzip.open(archive) as stream:
        try:
            while size <= MAX_BYTES and (chunk := stream.read1(2**20)):
                size += len(chunk)
        except EOFError:
            return size, False
    return size, True


def _chunks(path: Path) -> Iterator[bytes]:
    """Yields the uncompressed content, up to the point at which an archive is truncated."""
    opened = gzip.open(path) if _is_compressed(path) else path.open("rb")  # noqa: SIM115
    with opened as stream, contextlib.suppress(EOFError):
        while chunk := stream.read1(_CHUNK):
            yield chunk
