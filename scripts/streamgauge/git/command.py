"""Runs Git in a given folder, ignoring variables that would point it to another repository."""

import os
import subprocess
from pathlib import Path

from streamgauge.errors import StreamgaugeError

# Git sets these for hooks and `rebase --exec`. They take precedence over the working directory.
_LOCATION_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG"),
)
# A checkout gets its tags as a packed-refs file, which Git ignores in any other format.
_SETTINGS = {"GIT_DEFAULT_REF_FORMAT": "files"}


def git(folder: Path, *arguments: str, check: bool = True, is_path: bool = False) -> str:
    """Returns standard output. A failure raises StreamgaugeError, or returns "" without `check`."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            env={k: v for k, v in os.environ.items() if k not in _LOCATION_VARIABLES} | _SETTINGS,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise StreamgaugeError("cannot find git; install it") from None
    if done.returncode and check:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise StreamgaugeError(f"git failed in {folder}: {cause.removeprefix('fatal: ')}")
    output = b"" if done.returncode else done.stdout.strip(b"\n")
    return os.fsdecode(output) if is_path else output.decode(errors="replace")


def checkout_prefix(folder: Path) -> list[str]:
    """A command prefix that runs a program in `folder`, where Git sees only that checkout."""
    unset = [f"--unset={name}" for name in _LOCATION_VARIABLES if name in os.environ]
    return ["env", *unset, f"--chdir={folder}", f"PWD={folder}"]
