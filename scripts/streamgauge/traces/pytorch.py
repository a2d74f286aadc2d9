"""Reads the Chrome trace JSON that the PyTorch profiler writes through its library Kineto."""

import codecs
import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from streamgauge.errors import StreamgaugeError
from streamgauge.traces.builder import Builder, check_size
from streamgauge.traces.model import NONE, Stream, Thread, Trace, Work

try:
    import ijson
except ImportError:  # A bundle runs with the Python of the target machine.
    raise StreamgaugeError("reading a JSON trace needs ijson; run `pip install ijson`") from None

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


def read(chunks: Iterator[bytes], source: str) -> Trace:
    """Parses one chunk at a time, so that the memory does not depend on the size of the file."""
    first = next(chunks)
    texts = codecs.iterdecode(
        itertools.chain([first], chunks), json.detect_encoding(first), "replace"
    )
    head = next(texts, "")
    if not (start := head.lstrip()).startswith(("{", "[")):
        raise ValueError(NOT_A_TRACE)

    builder, events, is_trace = Builder(source, "PyTorch profiler"), ijson.sendable_list(), False
    parser = ijson.items_coro(events, "item" if start[0] == "[" else "traceEvents.item")
    for text in itertools.chain([head], texts):
        try:
            parser.send(text.encode())
        except (ijson.JSONError, ArithmeticError) as error:
            raise ValueError(f"is not valid JSON ({str(error).splitlines()[0]})") from None
        for event in events:
            try:
                is_trace |= "ph" in event
                _add(builder, event)
            except Builder.INVALID:
                builder.invalid_events += 1
        events.clear()
        check_size(len(builder))
    try:
        parser.close()
    except ijson.JSONError:
        builder.truncated = True
    if not is_trace and builder.truncated:
        raise ValueError("ends before its first complete event; export the trace again")
    if not is_trace and '"traceEvents"' not in head:
        raise ValueError(NOT_A_TRACE)
    builder.device_names = _device_names(head)
    return builder.finish()


def _add(builder: Builder, event: Any) -> None:
    if event.get("ph") != "X":  # Only a complete event has a duration.
        return
    category = event.get("cat")
    if category in _CALLS:
        builder.call(*_times(event), _thread(event), _name(event), _correlation(event))
    elif category in _RANGES:
        name = _name(event)
        is_hidden = category == "python_function" and _LIBRARY_FRAME.match(name)
        if not is_hidden and event["dur"] >= 0:  # A range that never ended has a negative duration.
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


def _copy(name: str) -> Work:
    """The name has the form "Memcpy HtoD (Pageable -> Device)". ROCm says only "Host"."""
    if "Pageable" in name:
        return Work.PAGEABLE_COPY
    if re.search(r"\b([DA]to[DA]|PtoP)\b", name):
        return Work.DEVICE_COPY
    return Work.PINNED_COPY if re.search("Pinned|Managed", name) else Work.HOST_COPY


def _device_names(head: str) -> dict[int, str]:
    """Kineto lists the GPUs at the start of the file."""
    with contextlib.suppress(ijson.JSONError, StopIteration, *Builder.INVALID):
        devices = next(ijson.items(head.encode(), "deviceProperties"))
        return {int(device["id"]): str(device["name"]) for device in devices}
    return {}
