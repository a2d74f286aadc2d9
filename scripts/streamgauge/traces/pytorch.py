"""Reads the Chrome trace JSON that the PyTorch profiler writes through its library Kineto."""

import codecs
import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ijson

from streamgauge.traces.builder import Builder, check_size
from streamgauge.traces.model import NONE, Stream, Thread, Trace, Work

NOT_A_TRACE = (
    "is neither a trace from torch.profiler's export_chrome_trace "
    "nor an SQLite export of Nsight Systems"
)

# The categories of events. Early versions of Kineto use the capitalized names. HIP calls also have
# the category cuda_runtime.
_CALLS = {"cuda_runtime", "cuda_driver", "Runtime"}
_RANGES = {"cpu_op", "user_annotation", "python_function", "Operator"}
_COPIES = {"gpu_memcpy", "Memcpy"}
_WORK = {"kernel", "gpu_memset", "Kernel", "Memset", *_COPIES}
# These Python frames say less about the origin of a call than the frames around them.
_LIBRARY_FRAME = re.compile(r"<built-in|(.*/)?torch/")
# The name of a copy has the form "Memcpy HtoD (Pageable -> Device)". ROCm says only "Host".
_COPY_WORDS = {
    Work.ON_DEVICE: r"\b([DA]to[DA]|PtoP)\b",
    Work.TO_DEVICE: r"\bHto[DA]\b",
    Work.TO_HOST: r"\b[DA]toH\b",
    Work.PINNED: "Pinned|Managed",
    Work.PAGEABLE: "Pageable",
}
# The parser's memory grows with the size of one event, and with the square of its depth.
_MAX_EVENT_MB, _MAX_DEPTH = 8, 5000


def read(chunks: Iterator[bytes], source: str) -> Trace:
    texts = codecs.iterdecode(chunks, "utf-8-sig", "replace")
    head = next(texts, "").lstrip()
    if not head.startswith(("{", "[")):
        raise ValueError(NOT_A_TRACE)

    builder, is_trace = Builder(source, "PyTorch profiler"), False
    feed = _Feed(itertools.chain([head], texts), builder)
    try:
        for event in ijson.items(feed, "item" if head[0] == "[" else "traceEvents.item"):
            feed.since_event = 0
            try:
                is_trace |= "ph" in event
                _add(builder, event)
            except Builder.INVALID:
                builder.invalid_events += 1
    except (ijson.JSONError, ArithmeticError) as error:
        if not feed.is_exhausted:
            cause, *context = (
                " ".join(line.split()).strip(".") for line in str(error).splitlines()[:2]
            )
            raise ValueError(f"is not valid JSON ({', near '.join([cause, *context])})") from None
        if not is_trace:
            raise ValueError("ends before its first event; export the trace again") from None
        builder.truncated = True
    if not is_trace and '"traceEvents"' not in head:
        raise ValueError(NOT_A_TRACE)
    builder.device_names = _device_names(head)
    return builder.finish()


@dataclass(slots=True)
class _Feed:
    """The file that the parser reads. It enforces the limits between two chunks."""

    texts: Iterator[str]
    builder: Builder
    since_event: int = 0  # The number of characters since the last complete event.
    is_exhausted: bool = False

    def read(self, size: int) -> bytes:
        if not size:  # The parser only asks whether the file is binary.
            return b""
        check_size(len(self.builder))
        text = next(self.texts, "")
        self.since_event += len(text)
        self.is_exhausted = not text
        if self.since_event > _MAX_EVENT_MB * 2**20:
            raise ValueError(f"has {_MAX_EVENT_MB} MB without a complete event, so it is no trace")
        if text.count("[") + text.count("{") - text.count("]") - text.count("}") > _MAX_DEPTH:
            raise RecursionError
        return text.encode()


def _add(builder: Builder, event: Any) -> None:
    if event.get("ph") != "X":  # Only a complete event has a duration.
        return
    category = event.get("cat")
    if category in _CALLS:
        builder.call(*_times(event), _thread(event), _name(event), _correlation(event))
    elif category in _RANGES:
        name = _name(event)
        is_hidden = category == "python_function" and _LIBRARY_FRAME.match(name)
        if not is_hidden and event["dur"] >= 0:  # An unfinished range can have a negative duration.
            builder.range(*_times(event), _thread(event), name)
    elif category in _WORK:
        kind = _copy(_name(event)) if category in _COPIES else Work.KERNEL
        stream = Stream(_device(event), str(event.get("args", {}).get("stream", event["tid"])))
        builder.work(*_times(event), stream, kind, _correlation(event))
    elif category == "cuda_sync":
        builder.wait(_device(event), _correlation(event))
    elif category == "Trace":
        builder.stopped_by_pytorch = True


def _times(event: Any) -> tuple[int, int]:
    """The file has microseconds. They arrive as integers or decimals, so no digit is lost."""
    start, duration = event["ts"], event["dur"]
    if not (abs(start) < 10**16 and abs(duration) < 10**16):
        raise OverflowError
    start = round(start * 1000)
    return start, start + round(duration * 1000)


def _name(event: Any) -> str:
    return str(event["name"])


def _thread(event: Any) -> Thread:
    return _known_thread(event["pid"], event["tid"])


@lru_cache(maxsize=1024)
def _known_thread(process: object, thread: object) -> Thread:
    return Thread(str(process), str(thread))


def _device(event: Any) -> int:
    return int(event.get("args", {}).get("device", event["pid"])) & 0xFFFFFFFF


def _correlation(event: Any) -> int:
    return int(event.get("args", {}).get("correlation", NONE))


@lru_cache(maxsize=1024)
def _copy(name: str) -> Work:
    return Work.COPY | sum(flag for flag, words in _COPY_WORDS.items() if re.search(words, name))


def _device_names(head: str) -> dict[int, str]:
    """Kineto lists the GPUs at the start of the file."""
    with contextlib.suppress(ijson.JSONError, StopIteration, *Builder.INVALID):
        devices = next(ijson.items(head.encode(), "deviceProperties"))
        return {int(device["id"]): str(device["name"]) for device in devices}
    return {}
