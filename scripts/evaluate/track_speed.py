"""Measures the time and memory of `track` and `fleet` on large folders of synthetic results.

It also measures how long Chromium needs to open each page. That needs Playwright.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from histories import history
from playwright.sync_api import sync_playwright
from read_speed import rows

OPENINGS = 5
# Resolves after the browser has painted a frame.
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write(folder: Path, cases: int, files: int, processes: int, *, fleet: bool) -> None:
    """Writes a history with up to three steps per case, or a fleet with one slow node."""
    series = [history(seed, 0 if fleet else seed % 4, files) for seed in range(cases)]
    rng = np.random.default_rng(0)
    plain = rng.lognormal(7, 0.02, (cases, files))
    plain[:, 7] *= 1.3
    times = plain if fleet else np.array([each.times for each in series])
    table = rows(cases, processes)
    for n in range(files):
        samples = np.repeat(times[:, n], processes) * rng.lognormal(0, 0.005, len(table))
        for row, ns in zip(table, samples.tolist(), strict=True):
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


def opening(index: Path, *, has_timelines: bool) -> str:
    """Returns the median and the longest time to open the page, each time in a new browser.

    A history counts as open when it has been scrolled to its timelines and shows the first one.
    """
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    seconds = []
    with sync_playwright() as playwright:
        for _ in range(OPENINGS):
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(offline=True, viewport={"width": 1300, "height": 900})
            began = time.perf_counter()
            page.goto(f"{index.as_uri()}#timelines")
            if has_timelines:
                page.wait_for_function("() => !!document.querySelector('figure .dots')")
            page.evaluate(PAINTED)
            seconds.append(time.perf_counter() - began)
            browser.close()
    return f"{statistics.median(seconds):.2f} | {max(seconds):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--processes", type=int, nargs="+", default=[1, 5, 10], help="Rows per case."
    )
    parser.add_argument("--cases", type=int, default=300, help="Cases per file.")
    parser.add_argument("--files", type=int, default=1000, help="Commits or nodes.")
    options = parser.parse_args()
    titles = ["Command", "Rows per case", "Files, MB", "Seconds", "Peak MB", "Page, MB"]
    titles += "Seconds to open, median", "Seconds to open, longest"
    print(f"| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for processes in options.processes:
        for command in ("track", "fleet"):
            with tempfile.TemporaryDirectory() as name:
                folder, index = Path(name), Path(name, "report", "index.html")
                write(folder, options.cases, options.files, processes, fleet=command == "fleet")
                size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
                cost = measure(command, name, "--output", str(index.parent))
                opened = opening(index, has_timelines=command == "track")
                page = f"{index.stat().st_size / 1e6:.1f} | {opened}"
                print(f"| `{command}` | {processes} | {size:.0f} | {cost} | {page} |", flush=True)


if __name__ == "__main__":
    main()
