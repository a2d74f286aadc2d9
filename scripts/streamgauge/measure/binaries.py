"""Where the compiled programs are."""

import os
import shutil
from pathlib import Path

from streamgauge.errors import StreamgaugeError

ROOT = Path(__file__).resolve().parents[3]
BENCH = "streamgauge-bench"
CHECK = "streamgauge-check"


def find(name: str) -> str:
    """The path of one of our programs: in $STREAMGAUGE_BIN, the build, the bundle or PATH."""
    if chosen := os.environ.get("STREAMGAUGE_BIN"):
        # No fallback from here: measuring another build than the one asked for misleads.
        if found := shutil.which(Path(chosen).absolute() / name):
            return os.fspath(found)
        raise StreamgaugeError(f"no {name} in STREAMGAUGE_BIN ({chosen}); correct or unset it")
    folders = [str(ROOT / "build" / "bin"), str(ROOT / "bin"), *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise StreamgaugeError(
        f"cannot find {name}; build it with scripts/setup, or set STREAMGAUGE_BIN to its folder"
    )
