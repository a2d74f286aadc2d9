"""Writes files atomically, even when many processes share one folder."""

import contextlib
import itertools
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from pathlib import Path

from streamgauge.errors import StreamgaugeError


def slug(name: str) -> str:
    """Converts `name` to a string that is safe to use in a file name."""
    return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:48].strip("-") or "unnamed"


def prepare_folder(folder: Path) -> Path:
    """Creates `folder` if necessary, and checks that it is writable before any work starts."""
    with _reporting_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _staged(folder, b""):
            return folder


def create_folder(wanted: Path) -> Path:
    """Creates a new folder. If `wanted` exists, it appends _2, _3 and so on to the name."""
    prepare_folder(wanted.parent)
    with _reporting_errors(wanted):
        for path in _names(wanted):
            with contextlib.suppress(FileExistsError):
                path.mkdir()
                break
    return path


def create(wanted: Path, content: bytes) -> Path:
    """Writes a new file. If `wanted` exists, it appends _2, _3 and so on to the name."""
    with _reporting_errors(wanted), _staged(wanted.parent, content) as staged:
        for path in _names(wanted):
            with contextlib.suppress(FileExistsError):
                _claim(path, staged)
                break
    return path


def replace(path: Path, content: bytes) -> None:
    """Overwrites a file. Use it only on files that this process created or can regenerate."""
    with _reporting_errors(path):
        overwrite(path, content)


def overwrite(path: Path, content: bytes) -> None:
    """Like `replace`, but raises OSError, for callers outside the command line."""
    with _staged(path.parent, content) as staged:
        staged.replace(path)


def rescue(name: str, content: bytes) -> Path | None:
    """Saves content in the temporary folder after a failed write. Returns None if that fails."""
    try:
        return create(Path(tempfile.gettempdir(), f"streamgauge-{name}"), content)
    except (StreamgaugeError, OSError):
        return None


def _claim(path: Path, staged: Path) -> None:
    try:
        os.link(staged, path)  # This is atomic even on NFS, and fails if the name is taken.
    except FileExistsError:
        raise
    except OSError:  # The file system has no hard links, so the file is briefly empty.
        path.touch(exist_ok=False)
        staged.replace(path)


def _names(wanted: Path) -> Iterator[Path]:
    yield wanted
    yield from (wanted.with_stem(f"{wanted.stem}_{n}") for n in itertools.count(2))


@contextlib.contextmanager
def _staged(folder: Path, content: bytes) -> Iterator[Path]:
    # tempfile would set mode 0600, which hides the results from other users of the folder.
    path = folder / f".streamgauge-{secrets.token_hex(8)}.tmp"
    try:
        with path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def _reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise StreamgaugeError(f"cannot write {path}: {cause}; choose another --output") from None
