"""Reads a folder of results that may not fit in memory, and skips the damaged files."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from streamgauge.errors import StreamgaugeError
from streamgauge.results.context import Context
from streamgauge.results.model import Result
from streamgauge.results.read import SUFFIXES, load_devices

T = TypeVar("T")

_MIN_FILES_FOR_POOL = 200  # With fewer files, starting workers costs more time than it saves.
_MAX_WORKERS = 8


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file or a subfolder that cannot be used. `context` is empty unless that part is intact."""

    path: str
    context: Context = field(default_factory=Context)


@dataclass(frozen=True, slots=True)
class Folder(Generic[T]):
    results: Sequence[T]
    warnings: Sequence[str] = ()  # Includes one for each skipped file.
    skipped: Sequence[SkippedFile] = ()
    written: Mapping[str, float] = field(default_factory=dict)  # Each file's modification time.


def load_each(folder: Path, reduce: Callable[[Result], T]) -> tuple[list[T], list[str]]:
    loaded = load_folder(folder, reduce)
    return list(loaded.results), list(loaded.warnings)


def load_folder(folder: Path, reduce: Callable[[Result], T]) -> Folder[T]:
    """Loads every valid file in or below `folder`, and keeps only what `reduce` returns for it."""
    if not folder.is_dir():
        raise StreamgaugeError(f"{folder}: is not a folder; pass a folder of result files")
    unreadable: list[OSError] = []
    paths = _files_below(folder, unreadable.append)
    warnings = [f"skipped {error.filename}: {error.strerror}" for error in unreadable]
    read = partial(_read, reduce)
    if len(paths) < _MIN_FILES_FOR_POOL:
        outcomes = list(map(read, paths))
    else:
        workers = ProcessPoolExecutor(min(_cores(), _MAX_WORKERS), initializer=_init_worker)
        try:
            outcomes = list(workers.map(read, paths, chunksize=8))
        except BrokenExecutor:
            raise StreamgaugeError(
                f"{folder}: a process that was reading it was killed; check for a lack of memory"
            ) from None
        finally:
            workers.shutdown(cancel_futures=True)
    warnings += [warning for _, found in outcomes for warning in found]
    kept = [one for each, _ in outcomes if not isinstance(each, SkippedFile) for one in each]
    if not kept:
        cause = warnings[0] if warnings else "*.json or *.csv, or .gz of either"
        raise StreamgaugeError(f"{folder}: contains no valid result file ({cause})")
    skipped = [SkippedFile(error.filename) for error in unreadable]
    skipped += [each for each, _ in outcomes if isinstance(each, SkippedFile)]
    written = {}
    for path in paths:
        with suppress(OSError):  # Such a file has been skipped already.
            written[str(path)] = path.stat().st_mtime
    return Folder(kept, warnings, skipped, written)


def _files_below(folder: Path, on_error: Callable[[OSError], None]) -> list[Path]:
    paths = []
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [Path(parent, n) for n in names if n.lower().endswith(SUFFIXES) and n[0] != "."]
    return sorted(paths)


def _read(reduce: Callable[[Result], T], path: Path) -> tuple[list[T] | SkippedFile, list[str]]:
    try:
        results = load_devices(path)
    except StreamgaugeError as error:
        return SkippedFile(str(path)), [f"skipped {error}"]
    if any(result.is_truncated for result in results):
        return SkippedFile(str(path), results[0].context), [f"skipped {path}: is truncated"]
    warnings = dict.fromkeys(warning for result in results for warning in result.warnings)
    return list(map(reduce, results)), list(map(str, warnings))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _init_worker() -> None:
    """Leaves Ctrl-C to the parent, and exits when the parent does. A worker saves nothing."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
