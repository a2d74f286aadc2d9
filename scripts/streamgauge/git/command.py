"""Runs Git on the repository that was named, and on no other."""

import os
import subprocess
from pathlib import Path

from streamgauge.errors import StreamgaugeError

# Git sets these for hooks and `rebase --exec`, and they outrank the folder that it is run in.
REDIRECTS = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"),
)


def git(folder: Path, *arguments: str, check: bool = True, is_path: bool = False) -> str:
    """Its standard output. A failure raises StreamgaugeError, or without `check` gives ""."""
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            env={name: value for name, value in os.environ.items() if name not in REDIRECTS},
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
