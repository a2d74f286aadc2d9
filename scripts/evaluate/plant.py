"""Builds copies of streamgauge-bench in which one case does more work than it counts."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Each case's source file, and the name of its timed loop's iteration count. The first case runs on
# a single thread, and the other two involve a second thread.
PLANTS = {
    "timing/elapsed_call": ("timing.cpp", "calls"),
    "sync/round_trip": ("sync.cpp", "trips"),
    "launch/throughput": ("launch.cpp", "each"),
}
LOOPS_ELSEWHERE = {"launch/throughput": "void burst("}  # timed loops outside the case's body


def slowed(source: str, case: str, percent: int) -> str:
    """Returns `source` with `percent` more operations in the case's timed loop, rounded down."""
    count = PLANTS[case][1]
    more = f"({count} * {100 + percent} / 100)"
    start = LOOPS_ELSEWHERE.get(case, f'STREAMGAUGE_CASE("{case}"')
    block = re.search(rf"{re.escape(start)}.*?\n}}\n", source, re.DOTALL)
    body = block[0] if block else ""
    # time_batch divides by the number of operations that ran, so scale back to the original count.
    changed = body.replace(f"time_batch({count},", f"1.0 * {more} / {count} * time_batch({more},")
    changed = changed.replace(f"i < {count};", f"i < {more};")
    if changed == body:
        raise SystemExit(f"cannot find the timed loop of {case}; update PLANTS in {__file__}")
    return source.replace(body, changed)


def binary(scratch: Path, cases: Sequence[str] = (), percent: int = 0) -> Path:
    """Returns a binary in which `cases` are slowed, and builds it on first use.

    All binaries in `scratch` are built from the same snapshot of the source tree.
    """
    name = "-".join(["bench", *(case.partition("/")[2] for case in cases), str(percent)])
    target, source, build = scratch / name, scratch / "source", scratch / "build"
    if target.exists():
        return target
    if not (build / "bin" / "streamgauge-bench").exists():
        for folder in ("benchmarks", "cmake", "runtime"):
            shutil.copytree(ROOT / folder, source / folder, dirs_exist_ok=True)
        shutil.copytree(ROOT / "benchmarks" / "cases", scratch / "cases", dirs_exist_ok=True)
        shutil.copy(ROOT / "CMakeLists.txt", source)
        options = [
            "-DCMAKE_BUILD_TYPE=Release",
            "-DSTREAMGAUGE_CUDA=OFF",
            "-DSTREAMGAUGE_TESTS=OFF",
        ]
        _cmake("-S", source, "-B", build, *options)
    for case, (file, _) in PLANTS.items():
        text = (scratch / "cases" / file).read_text()
        text = slowed(text, case, percent) if case in cases else text
        if (path := source / "benchmarks" / "cases" / file).read_text() != text:
            path.write_text(text)
    _cmake("--build", build, "--target", "streamgauge-bench", "--parallel", "2")
    Path(shutil.copy(build / "bin" / "streamgauge-bench", f"{target}.part")).replace(target)
    return target


def _cmake(*arguments: str | Path) -> None:
    subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL)
