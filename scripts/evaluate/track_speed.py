"""Measures the time and memory of `track` and `fleet` on large folders of synthetic results."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from histories import history
from read_speed import rows

CASES, FILES = 300, 1000


def write(folder: Path, processes: int, *, fleet: bool) -> None:
    """Writes a history with up to three steps per case, or a fleet with one slow node."""
    series = [history(seed, 0 if fleet else seed % 4, FILES) for seed in range(CASES)]
    plain = np.random.default_rng(0).lognormal(7, 0.02, (CASES, FILES))
    plain[:, 7] *= 1.3
    times = plain if fleet else np.array([each.times for each in series])
    table = rows(CASES, processes)
    for n in range(FILES):
        for row, ns in zip(table, np.repeat(times[:, n], processes).tolist(), strict=True):
            row["real_time"] = ns
        date = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(3600 * n))
        own = {"host_name": f"node{n}"} if fleet else {"commit": f"{n:040}"[::-1]}
        context = {"date": date, "device": "cuda:0", "repetition": "process"} | own
        (folder / f"{n}.json").write_text(json.dumps({"context": context, "benchmarks": table}))


def resident(root: int) -> int:
    """Returns the resident bytes of a process and its children. Shared pages count in each one."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # The process may have just exited.
            fields = path.read_text().rpartition(")")[2].split()
            pages += int(fields[21]) * (root in (int(path.parent.name), int(fields[1])))
    return pages * os.sysconf("SC_PAGE_SIZE")


def measure(*arguments: str) -> str:
    began, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "streamgauge", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{arguments[0]} exited with {process.returncode}")
    return f"{time.perf_counter() - began:.1f} | {peak / 1e6:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--processes", type=int, nargs="+", default=[1, 5, 10], help="Rows per case."
    )
    print("| Command | Rows per case | Files, MB | Seconds | Peak MB |\n|---|---|---|---|---|")
    for processes in parser.parse_args().processes:
        for command in ("track", "fleet"):
            with tempfile.TemporaryDirectory() as folder:
                write(Path(folder), processes, fleet=command == "fleet")
                size = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
                cost = measure(command, folder, "--output", f"{folder}/report")
                print(f"| `{command}` | {processes} | {size:.0f} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
