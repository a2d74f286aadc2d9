"""Reads the SQLite export of Nsight Systems."""

import contextlib
import re
import sqlite3
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from streamgauge.traces.builder import Builder, check_size
from streamgauge.traces.model import NONE, Stream, Thread, Trace, Work

EXPORT = "nsys export --type sqlite"

_CUPTI = "CUPTI_ACTIVITY_KIND_"
_ON_STREAM = "start, end, globalPid, deviceId, contextId, streamId, correlationId"
# From the table ENUM_CUDA_MEM_KIND. CUPTI's own enumeration has different values.
_MEMORY = {0: Work.PAGEABLE, 1: Work.PINNED, 4: Work.PINNED, 6: Work.PINNED}
_DIRECTIONS = {  # From the table ENUM_CUDA_MEMCPY_OPER.
    **dict.fromkeys((1, 3, 11), Work.TO_DEVICE),
    **dict.fromkeys((2, 4, 12), Work.TO_HOST),
    **dict.fromkeys((5, 6, 7, 8, 10, 13), Work.ON_DEVICE),
}
_NVTX_RANGES = "59, 60"  # Push/pop and start/end ranges, from the table ENUM_NSYS_EVENT_TYPE.
# PyTorch's emit_nvtx appends these to the name of each operator.
_OPERATOR_DETAILS = re.compile(r", (seq|op_id|sizes|input_op_ids) = .*", re.DOTALL)


def read(path: Path, source: str) -> Trace:
    # An immutable database is never written or locked, and gets no journal beside it.
    uri = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
    try:
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            database.text_factory = partial(bytes.decode, errors="replace")
            return _Reader(database, source).read()
    except sqlite3.Error as error:
        raise ValueError(f"cannot be read ({error}); export it again with `{EXPORT}`") from None


class _Reader:
    def __init__(self, database: sqlite3.Connection, source: str) -> None:
        self.database = database
        self.builder = Builder(source, "Nsight Systems")
        self.strings: dict[int, str] = {}
        self.gpus: dict[tuple[str, int], int] = {}  # Each process numbers its visible GPUs from 0.
        self.contexts: dict[tuple[int | None, int], int] = {}  # The GPU of each process's context.
        # Without this setting, SQLite refuses all of a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        self.tables = {name for (name,) in listed}

    def read(self) -> Trace:
        if "StringIds" not in self.tables:
            raise ValueError(f"is an SQLite database, but not one from `{EXPORT}`")
        queries: list[tuple[str, str, Callable[..., None]]] = [
            ("StringIds", "id, CAST(ifnull(value, '') AS TEXT)", self.strings.__setitem__),
            ("TARGET_INFO_GPU", "id, CAST(name AS TEXT)", self._name_gpu),
            ("TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", self._number_gpu),
            # This table holds the driver calls too.
            (f"{_CUPTI}RUNTIME", "start, end, globalTid, nameId, correlationId", self._call),
            (f"{_CUPTI}KERNEL", _ON_STREAM, self._work),
            (f"{_CUPTI}MEMSET", _ON_STREAM, self._work),
            (f"{_CUPTI}GRAPH_TRACE", _ON_STREAM, self._work),
            (f"{_CUPTI}MEMCPY", f"copyKind, srcKind, dstKind, {_ON_STREAM}", self._copy),
            (f"{_CUPTI}SYNCHRONIZATION", "globalPid, contextId, correlationId", self._wait),
            (
                "NVTX_EVENTS",
                f"eventType IN ({_NVTX_RANGES}), start, end, globalTid, text, textId",
                self._range,
            ),
        ]
        # The export leaves out most of the tables that would be empty.
        queries = [query for query in queries if query[0] in self.tables]
        check_size(sum(self._count(table) for table, _, _ in queries[1:]))
        for table, columns, add in queries:
            self._scan(f"SELECT {columns} FROM {table}", add)
        return self.builder.finish()

    def _count(self, table: str) -> int:
        with contextlib.suppress(sqlite3.DatabaseError):  # `_scan` reports the damage.
            return int(self.database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
        return 0

    def _scan(self, query: str, add: Callable[..., None]) -> None:
        try:
            for row in self.database.execute(query):
                try:
                    add(*row)
                except Builder.INVALID:
                    self.builder.invalid_events += 1
        except sqlite3.OperationalError:  # For example, a column is missing.
            raise
        except sqlite3.DatabaseError:
            self.builder.truncated = True

    def _name_gpu(self, gpu: int, name: str | None) -> None:
        self.builder.device_names[gpu] = name or ""

    def _number_gpu(self, process: int, device: int, gpu: int) -> None:
        self.gpus[str(process), device] = gpu

    def _call(self, start: int, end: int, thread: int, name: int, id: int | None) -> None:
        self.builder.call(start, end, _thread(thread), self.strings[name], _unique(thread, id))

    def _work(self, *row: int, kind: Work = Work.KERNEL) -> None:
        start, end, global_id, device, context, stream, id = row
        process = _thread(global_id or 0).process
        gpu = self.gpus.get((process, device), device) & 0xFFFFFFFF
        self.contexts[global_id, context] = gpu
        self.builder.work(
            start, end, Stream(gpu, str(stream), process), kind, _unique(global_id, id)
        )

    def _copy(self, direction: int, source: int, target: int, *row: int) -> None:
        memory = _MEMORY.get(source, 0) | _MEMORY.get(target, 0)
        self._work(*row, kind=Work.COPY | _DIRECTIONS.get(direction, 0) | memory)

    def _wait(self, global_id: int | None, context: int, id: int | None) -> None:
        """This table's own deviceId can be 0 for every GPU."""
        self.builder.wait(self.contexts.get((global_id, context), NONE), _unique(global_id, id))

    def _range(
        self, is_range: int, start: int, end: int | None, thread: int, text: str | None, id: int
    ) -> None:
        if is_range and end is not None and (name := text or self.strings.get(id)):
            self.builder.range(start, end, _thread(thread), _OPERATOR_DETAILS.sub("", name))


@lru_cache(maxsize=1024)
def _thread(global_id: int) -> Thread:
    """The low 24 bits of a global ID are the thread, and the next 24 are the process."""
    return Thread(str(global_id >> 24 & 0xFFFFFF), str(global_id & 0xFFFFFF))


def _unique(global_id: int | None, correlation: int | None) -> int:
    """Each process counts its correlation IDs separately."""
    if global_id is None or not correlation:
        return NONE
    return (global_id >> 24 & 0xFFFFFF) << 32 | correlation
