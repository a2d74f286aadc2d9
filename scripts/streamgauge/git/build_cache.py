"""A size-limited folder of finished builds, which several processes can share."""

import contextlib
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

KEY_LENGTH = 32  # hexadecimal digits


class BuildCache:
    """Each entry is a folder that holds a `checkout`, two lock files, and a file named `size`.

    `size` is written when the build has succeeded, and its date is the last use of the entry. The
    checkout is built in place, because programs often contain the paths of their own libraries.
    """

    def __init__(self, root: Path, limit_bytes: float) -> None:
        """Raises OSError if the folder cannot be written."""
        root.mkdir(0o700, parents=True, exist_ok=True)  # A checkout may hold private code.
        self._root, self._limit_bytes = root.resolve(), limit_bytes
        self._in_use: dict[str, IO[bytes]] = {}
        self._trim()

    def folder(self, key: str) -> Path:
        return self._root / key / "checkout"

    @contextlib.contextmanager
    def acquire(self, key: str) -> Iterator[bool]:
        """Protects an entry until `release`, and yields whether it holds a finished build.

        If it does not, the `with` block must build it or raise. Other processes wait for that.
        """
        entry = self._root / key
        with _lock(self._root / "lock", fcntl.LOCK_EX):
            entry.mkdir(exist_ok=True)
            self._in_use[key] = _lock(entry / "in-use", fcntl.LOCK_SH)
        with _lock(entry / "building", fcntl.LOCK_EX):
            is_built = _recorded_size(entry) is not None and self.folder(key).is_dir()
            if not is_built:
                (entry / "size").unlink(missing_ok=True)
                _remove(self.folder(key))
            yield is_built
            (entry / "size").write_text(str(_disk_usage(self.folder(key))))
        self._trim()

    def release(self, *keys: str) -> None:
        for key in keys:
            if lock := self._in_use.pop(key, None):
                lock.close()
        self._trim()

    def close(self) -> None:
        self.release(*self._in_use)

    def _trim(self) -> None:
        """Removes unfinished builds, and the least recently used ones that exceed the limit."""
        with _lock(self._root / "lock", fcntl.LOCK_EX):
            named = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}").fullmatch
            entries = [entry for entry in self._root.iterdir() if named(entry.name)]
            sizes = {entry: _recorded_size(entry) for entry in entries}
            total = sum(filter(None, sizes.values()))
            for entry in sorted(entries, key=_last_use):
                if sizes[entry] is None or total > self._limit_bytes:
                    with contextlib.suppress(BlockingIOError):  # A process is using the entry.
                        _lock(entry / "in-use", fcntl.LOCK_EX | fcntl.LOCK_NB).close()
                        (entry / "size").unlink(missing_ok=True)
                        _remove(entry)
                        total -= sizes[entry] or 0


def _lock(path: Path, operation: int) -> IO[bytes]:
    """Returns an open file that holds the lock. It is released on closing, or on any exit."""
    file = path.open("a+b")
    try:
        fcntl.flock(file, operation)
    except BaseException:
        file.close()
        raise
    return file


def _recorded_size(entry: Path) -> int | None:
    with contextlib.suppress(FileNotFoundError, ValueError):
        return int((entry / "size").read_text())
    return None


def _last_use(entry: Path) -> int:
    with contextlib.suppress(FileNotFoundError):
        return (entry / "size").stat().st_mtime_ns
    return 0


def _disk_usage(folder: Path) -> int:
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            with contextlib.suppress(FileNotFoundError):  # Another process may be running there.
                total += 512 * Path(parent, name).lstat().st_blocks
    return total


def _remove(folder: Path) -> None:
    for parent, _, _ in os.walk(folder):
        with contextlib.suppress(OSError):  # Some build tools leave read-only folders.
            Path(parent).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
