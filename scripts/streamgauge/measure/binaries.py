"""Finds the compiled programs."""

import os
import shutil
from pathlib import Path

from streamgauge.errors import StreamgaugeError

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
BENCH = "streamgauge-bench"
CHECK = "streamgauge-check"


def find(name: str) -> str:
    """Looks in $STREAMGAUGE_BIN if it is set, or else in a wheel, build, bundle and PATH."""
    if chosen := os.environ.get("STREAMGAUGE_BIN"):
        # Do not fall back to another build, whose results would be misleading.
        if found := shutil.which(Path(chosen).absolute() / name):
            return os.fspath(found)
        raise StreamgaugeError(f"no {name} in STREAMGAUGE_BIN ({chosen}); correct or unset it")
    for prefix in PACKAGE / "_native", ROOT / "build", ROOT:
        if found := shutil.which(prefix / "bin" / name):
            return os.fspath(found)
    if found := shutil.which(name):
        return found
    raise StreamgaugeError(
        f"cannot find {name}; build it with scripts/setup, or set STREAMGAUGE_BIN to its folder"
    )
