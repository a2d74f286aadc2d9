"""Says what each built-in case measures: the kind of operation, and the API calls that it times."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from streamgauge.results.context import Context

BUILT_IN_PROGRAM = "streamgauge-bench"

_LAUNCH, _ENQUEUE, _SYNC = "Stream::launch", "Stream::enqueue", "Stream::synchronize"
_RECORD, _WAIT, _ELAPSED = "Event::record", "Stream::wait", "elapsed"
_QUERY_STREAM, _QUERY_EVENT = "Stream::query", "Event::query"
_SYNC_EVENT, _SYNC_DEVICE = "Event::synchronize", "synchronize(Device)"
_EVENT, _STREAM = ("Event()", "~Event()"), ("Stream()", "~Stream()")
_COPY, _FILL = "Stream::launch(Copy)", "Stream::launch(Fill)"
_CACHED = ("Allocator::allocate", "Allocation::free")
_WAIT_STREAM, _TO_START = "Stream::wait(Stream)", "Stream::launch (Stream::enqueue on host)"
_HOP = _LAUNCH, _RECORD, _WAIT
_WRITE_VALUE, _WAIT_VALUE = "cuStreamWriteValue32", "cuStreamWaitValue32"
_PYTHON = r"(python|torch_\w+)"

# What the CUDA back end calls for each function of the runtime, separated by spaces.
_ON_CUDA = {
    _LAUNCH: "cudaLaunchKernel",
    _TO_START: "cudaLaunchKernel",
    _COPY: "cudaMemcpyAsync",
    _FILL: "cudaMemsetAsync",
    _ENQUEUE: "cudaLaunchHostFunc",
    _SYNC: "cudaStreamSynchronize",
    _RECORD: "cudaEventRecord",
    _WAIT: "cudaStreamWaitEvent",
    _WAIT_STREAM: "cudaEventRecord cudaStreamWaitEvent",
    _ELAPSED: "cudaEventElapsedTime",
    _QUERY_STREAM: "cudaStreamQuery",
    _QUERY_EVENT: "cudaEventQuery",
    _SYNC_EVENT: "cudaEventSynchronize",
    _SYNC_DEVICE: "cudaDeviceSynchronize",
    "current_stream": "cudaGetDevice",
    "StreamGuard": "cudaGetDevice cudaSetDevice",
    "lstm::Library::set_stream": "cudnnSetStream",
    "lstm::Lstm::forward": "cudnnRNNForward",
    "Event()": "cudaEventCreateWithFlags",
    "~Event()": "cudaEventDestroy",
    "Stream()": "cudaStreamCreateWithPriority",
    "~Stream()": "cudaStreamDestroy",
    "Buffer()": "cudaMalloc",
    "~Buffer()": "cudaFree",
    "Buffer(Memory::host)": "cudaHostAlloc",
    "~Buffer(Memory::host)": "cudaFreeHost",
}

# For each kind, a pattern for the start of a case's name and the calls. The first match applies.
# A CUDA function appears here only if the case runs on no other back end. test_operations.py holds
# this table against the operations that benchmarks/tests/sanity_test.cpp proves each case to time.
_KINDS: dict[str, dict[str, tuple[str, ...]]] = {
    "CPU baselines": {"floor": ()},
    "stream queries": {
        "layer/query/driver": ("cuStreamQuery",),
        f"layer/query/{_PYTHON}": ("stream.query()",),
        "query/stream|layer/query": (_QUERY_STREAM,),
    },
    "event queries": {
        r"query/event|poll/(scan|one_event|own_event|query_\w+)": (_QUERY_EVENT,),
        r"flag/query_\w+/event": (_QUERY_EVENT,),
    },
    "event records": {
        "layer/record/driver": ("cuEventRecord",),
        f"layer/record/{_PYTHON}": ("event.record(stream)",),
        "timing/record|layer/record|flag/record/event": (_RECORD,),
    },
    "elapsed-time calls": {"timing/elapsed_call": (_ELAPSED,)},
    "timer readings": {
        "timing/empty_pair": (_RECORD,),
        "timing/error_host_clock": (_LAUNCH, _SYNC),
        "timing/(resolution|error_(un)?gated)": (_RECORD, _LAUNCH),
    },
    "stream waits": {
        "layer/wait/driver": ("cuStreamWaitEvent",),
        f"layer/wait/{_PYTHON}": ("stream.wait_event(event)",),
        "wait/enqueue|layer/wait|flag/wait/event": (_WAIT,),
        "create/wait/fresh": (*_EVENT, _RECORD, _WAIT),
        "create/wait/pooled": ("EventPool::take", _RECORD, _WAIT),
        "create/wait/stream": (_WAIT_STREAM,),
    },
    "cross-stream dependencies": {
        r"dependency/\w+/graph": ("cudaGraphLaunch",),
        "dependency/copy_to_compute/one_stream": (_COPY, _LAUNCH),
        "dependency/copy_to_compute": (_COPY, *_HOP),
        "dependency|wait/hop|flag/hop/event": _HOP,
    },
    "launch round trips": {
        "sync|wait/through_host|overlap/priority": (_LAUNCH, _SYNC),
        "flag/round_trip/event": (_LAUNCH, _RECORD, _QUERY_EVENT),
    },
    "launches": {
        "launch/(throughput|crowded)": (_LAUNCH, _SYNC),
        "launch/to_start": (_TO_START,),
        r"launch/enqueue|poll/launch_\w+|wait/same_stream": (_LAUNCH,),
        "overlap/queue_depth": (_LAUNCH,),
    },
    "host functions": {"launch/host_function": (_ENQUEUE, _SYNC)},
    "calls beside a busy stream": {
        r"launch/while_busy/copy\w*": (_COPY,),
        "launch/while_busy/fill": (_FILL,),
        "launch/while_busy/host_function": (_ENQUEUE,),
        "launch/while_busy/create_stream": ("Stream()",),
        "launch/while_busy/destroy_stream": ("~Stream()",),
        "launch/while_busy/allocate": ("Buffer()",),
        "launch/while_busy/free": ("~Buffer()",),
        "launch/while_busy/allocate_host": ("Buffer(Memory::host)",),
        "launch/while_busy/free_host": ("~Buffer(Memory::host)",),
        r"launch/while_busy/memcpy\w*": ("cudaMemcpy",),
        r"launch/while_busy/memset\w*": ("cudaMemset",),
        "launch/while_busy/malloc_async": ("cudaMallocAsync", "cudaFreeAsync"),
    },
    "idle synchronizes": {
        "layer/synchronize/driver": ("cuStreamSynchronize",),
        f"layer/synchronize/{_PYTHON}": ("stream.synchronize()",),
        "layer/synchronize": (_SYNC,),
        "wake/idle_device": (_SYNC_DEVICE,),
    },
    "wake-ups": {
        "wake/(crowd/)?(spin|block)": (_SYNC_EVENT,),
        "wake/(crowd/)?(yield|sleep)": (_QUERY_EVENT,),
        "wake/host_function": (_ENQUEUE,),
        r"wake/stream\w*|launch/to_host": (_SYNC,),
        r"wake/device\w*": (_SYNC_DEVICE,),
    },
    "event creations": {"create/event/pooled": ("EventPool::take",), "create/event": _EVENT},
    "stream creations": {"create/stream": _STREAM},
    "context creations": {"create/context": ("cuCtxCreate",)},
    "stream memory operations": {
        r"flag/query_\w+/value": (),
        "flag/record/value": (_WRITE_VALUE,),
        "flag/wait/value": (_WAIT_VALUE,),
        "flag/hop/value": (_LAUNCH, _WRITE_VALUE, _WAIT_VALUE),
        "flag/round_trip/value": (_LAUNCH, _WRITE_VALUE),
    },
    "concurrent tasks": {"overlap/streams/1": (_LAUNCH,), "overlap": _HOP},
    "current-stream calls": {
        f"layer/current_stream/{_PYTHON}": ("current_stream()",),
        "layer/current_stream": ("current_stream",),
        "layer/guard": ("StreamGuard",),
    },
    "NVTX ranges": {"layer/nvtx_range": ("nvtxRangePushA", "nvtxRangePop")},
    "allocations": {
        "memory/allocate_free/cuda_malloc": ("cudaMalloc", "cudaFree"),
        "memory/allocate_free/cuda_malloc_async": ("cudaMallocAsync", "cudaFreeAsync"),
        "memory/allocate_free/malloc": ("malloc", "free"),
        "memory/record_stream": (*_CACHED, "Allocation::record_stream", _RECORD, _QUERY_EVENT),
        "memory/pending": (*_CACHED, _QUERY_EVENT),
        "memory": _CACHED,
    },
    "LSTM calls": {
        "lstm/set_stream": ("lstm::Library::set_stream",),
        "lstm": ("lstm::Lstm::forward",),
    },
}


@dataclass(frozen=True, slots=True)
class Operation:
    kind: str  # A plural noun, such as "event queries".
    calls: tuple[str, ...]  # It is empty if the case times no call into a back end.


def is_built_in(context: Context) -> bool:
    """Whether the built-in cases made this result. Another program may use the same names."""
    is_ours = "streamgauge_format" in context and bool(context.device) and not context.measured_with
    return is_ours and PurePath(context.executable).name in ("", BUILT_IN_PROGRAM)


def is_python_case(name: str) -> bool:
    """Whether a built-in case is measured by `run --python`, and not by the benchmark program."""
    return bool(re.fullmatch(rf"layer/\w+/{_PYTHON}", name))


@lru_cache(maxsize=1024)
def operation(name: str, *, on_cuda: bool) -> Operation | None:
    """Names CUDA's functions if `on_cuda` is set, and otherwise those of the runtime."""
    for kind, patterns in _KINDS.items():
        for pattern, calls in patterns.items():
            if re.match(f"({pattern})(/|$)", name):
                native = " ".join(_ON_CUDA.get(call, call) for call in calls).split()
                return Operation(kind, tuple(native) if on_cuda else calls)
    return None
