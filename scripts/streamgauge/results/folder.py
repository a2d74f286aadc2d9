"""Reads a folder of more results than fit in memory, and passes over those that are damaged."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from streamgauge.errors import StreamgaugeError
from streamgauge.results.model import Result
from streamgauge.results.read import SUFFIXES, load

T = TypeVar("T")

_MANY = 200  # files that repay starting other processes
_MOST_WORKERS = 8


def load_each(folder: Path, keep: Callable[[Result], T]) -> tuple[list[T], list[str]]:
    """What `keep` makes of each sound file in or below `folder`, and a warning for each other."""
    if not folder.is_dir():
        raise StreamgaugeError(f"{folder}: is not a folder; name one that holds result files")
    warnings: list[str] = []
    paths = _files_below(folder, warnings)
    read = partial(_read, keep)
    if len(paths) < _MANY:
        outcomes = list(map(read, paths))
    else:
        workers = ProcessPoolExecutor(min(_cores(), _MOST_WORKERS), initializer=_follow_parent)
        try:
            outcomes = list(workers.map(read, paths, chunksize=8))
        except BrokenExecutor:
            raise StreamgaugeError(f"{folder}: a reader was killed; is memory short?") from None
        finally:
            workers.shutdown(cancel_futures=True)
    warnings += [warning for _, found in outcomes for warning in found]
    kept = [each for each, _ in outcomes if each is not None]
    if not kept:
        cause = warnings[0] if warnings else "*.json or *.csv, gzipped or not"
        raise StreamgaugeError(f"{folder}: holds no sound result file ({cause})")
    return kept, warnings


def _files_below(folder: Path, warnings: list[str]) -> list[Path]:
    def unreadable(error: OSError) -> None:
        warnings.append(f"passed over {error.filename}: {error.strerror}")

    paths = []
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [Path(parent, n) for n in names if n.lower().endswith(SUFFIXES) and n[0] != "."]
    return sorted(paths)


def _read(keep: Callable[[Result], T], path: Path) -> tuple[T | None, list[str]]:
    try:
        result = load(path)
    except StreamgaugeError as error:
        return None, [f"passed over {error}"]
    if any(warning.kind == "truncated" for warning in result.warnings):
        return None, [f"passed over {path}: is truncated"]
    return keep(result), list(map(str, result.warnings))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _follow_parent() -> None:
    """The parent answers Ctrl-C. A worker has nothing to save, and nothing to do without it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
