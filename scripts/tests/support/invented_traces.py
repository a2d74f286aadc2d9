"""An invented GPU program, written as a trace of the PyTorch profiler or of Nsight Systems."""

import contextlib
import json
import sqlite3
from dataclasses import dataclass, field

from typer.testing import CliRunner

from streamgauge.cli import app

US = 1000
# For each copy: its name in Kineto, and its copyKind, srcKind and dstKind in Nsight Systems.
COPIES = {
    "upload": ("Memcpy HtoD (Pageable -> Device)", 1, 0, 2),
    "download": ("Memcpy DtoH (Device -> Pageable)", 2, 2, 0),
    "pinned": ("Memcpy HtoD (Pinned -> Device)", 1, 1, 2),
    "device": ("Memcpy DtoD (Device -> Device)", 8, 2, 2),
    "unknown": ("Memcpy HtoD (Host -> Device)", 1, 7, 2),
}
_ON_STREAM = "start, end, deviceId, contextId, streamId, correlationId, globalPid"
_TABLES = {
    "StringIds": "id, value",
    "TARGET_INFO_GPU": "id, name",
    "NVTX_EVENTS": "start, end, eventType, text, globalTid, textId",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, end, globalTid, correlationId, nameId",
    "CUPTI_ACTIVITY_KIND_KERNEL": _ON_STREAM,
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{_ON_STREAM}, copyKind, srcKind, dstKind",
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION": _ON_STREAM,
}


@dataclass
class Event:
    category: str
    name: str
    start: int
    end: int
    process: int
    lane: int  # A thread or a stream.
    gpu: int
    correlation: int


@dataclass
class Program:
    """Times are in nanoseconds. Each call starts at `now`, and moves it to the call's end."""

    gpu_name: str = "Example GPU"
    now: int = 1001
    process: int = 100
    thread: int = 101
    gpu: int = 0
    stream: int = 7
    correlation: int = 0
    events: list = field(default_factory=list)

    def _add(self, category, name, start, end, lane):
        where = self.process, lane, self.gpu, self.correlation
        self.events.append(Event(category, name, start, end, *where))

    def call(self, name, ns=US):
        self.correlation += 1
        self._add("cuda_runtime", name, self.now, self.now + ns, self.thread)
        self.now += ns

    def drained_at(self):
        work = (e for e in self.events if e.category in ("kernel", "gpu_memcpy"))
        return max([self.now, *(e.end for e in work if (e.gpu, e.lane) == (self.gpu, self.stream))])

    def launch(self, ns=100 * US, name="cudaLaunchKernel", delay=0):
        """The call takes 5 µs, and the kernel starts when the call and its stream have finished."""
        self.call(name, 5 * US)
        self._add("kernel", "work", start := self.drained_at() + delay, start + ns, self.stream)

    def copy(self, kind, name="cudaMemcpyAsync"):
        """The call takes 10 µs, or returns 1 µs after a download. The copy itself takes 2 µs."""
        start = self.drained_at() + US
        self.call(name, start + 3 * US - self.now if kind == "download" else 10 * US)
        self._add("gpu_memcpy", kind, start, start + 2 * US, self.stream)

    def synchronize(self, name="cudaStreamSynchronize"):
        """Returns 2 µs after the stream has finished."""
        start = self.now
        self.call(name, self.drained_at() + 2 * US - start)
        self._add("cuda_sync", name, start, self.now, self.stream)

    @contextlib.contextmanager
    def range(self, name, category="user_annotation"):
        start, self.now = self.now, self.now + US
        yield
        self.now += US
        self._add(category, name, start, self.now, self.thread)

    def stop_profiler(self):
        self.synchronize("cudaDeviceSynchronize")
        self._add("Trace", "PyTorch Profiler (0)", 1001, self.now, 0)

    def pytorch(self, path):
        devices = [{"id": gpu, "name": self.gpu_name} for gpu in (0, 1)]
        events = [_chrome_event(each) for each in self.events]
        path.write_text(json.dumps({"deviceProperties": devices, "traceEvents": events}, indent=1))
        return path

    def nsight(self, path):
        rows = {table: [] for table in _TABLES}
        rows["TARGET_INFO_GPU"] = [(gpu, self.gpu_name) for gpu in (0, 1)]
        for id, event in enumerate(self.events):
            suffix = "_v3020" * event.name.startswith("cuda")
            rows["StringIds"].append((id, event.name + suffix))
            if event.category != "Trace":
                table, row = _nsight_row(event, id)
                rows[table].append(row)
        with contextlib.closing(sqlite3.connect(path)) as database, database:
            for table, columns in _TABLES.items():
                if own := rows[table]:
                    database.execute(f"CREATE TABLE {table} ({columns})")
                    marks = ", ".join("?" * len(own[0]))
                    database.executemany(f"INSERT INTO {table} VALUES ({marks})", own)
        return path


def _chrome_event(event):
    on_gpu = event.category in ("kernel", "gpu_memcpy", "cuda_sync")
    stream = {"device": event.gpu, "stream": event.lane} if on_gpu else {}
    return {
        "ph": "X",
        "cat": event.category,
        "name": COPIES[event.name][0] if event.category == "gpu_memcpy" else event.name,
        "pid": event.gpu if on_gpu else event.process,
        "tid": event.lane,
        "ts": event.start / 1000,
        "dur": (event.end - event.start) / 1000,
        "args": {"correlation": event.correlation, **stream},
    }


def _nsight_row(event, name_id):
    process = 1 << 48 | event.process << 24
    times, rest = (event.start, event.end), (event.gpu + 1, event.lane, event.correlation, process)
    match event.category:
        case "cuda_runtime":
            row = (*times, process | event.lane, event.correlation, name_id)
            return "CUPTI_ACTIVITY_KIND_RUNTIME", row
        case "kernel":
            return "CUPTI_ACTIVITY_KIND_KERNEL", (*times, event.gpu, *rest)
        case "gpu_memcpy":
            return "CUPTI_ACTIVITY_KIND_MEMCPY", (*times, event.gpu, *rest, *COPIES[event.name][1:])
        case "cuda_sync":  # Real exports have a deviceId of 0 here for every GPU.
            return "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", (*times, 0, *rest)
    return "NVTX_EVENTS", (*times, 59, event.name, process | event.lane, None)


def training(waits, **settings):
    """Each step launches three kernels, and then synchronizes as often as `waits` says for it."""
    program = Program(**settings)
    for step, count in enumerate(waits, 1):
        with program.range(f"ProfilerStep#{step}"):
            for _ in range(3):
                program.launch()
            for _ in range(count):
                with program.range("aten::item", "cpu_op"):
                    program.synchronize()
    program.stop_profiler()
    return program


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def analysed(path, *flags):
    done = invoke("trace", path, "--format=json", *flags)
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)
