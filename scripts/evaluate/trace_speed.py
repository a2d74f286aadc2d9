"""Measures the time and memory of `trace` on a large synthetic trace of the PyTorch profiler."""

import argparse
import itertools
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

OPERATORS = 1000  # In each step. The last one waits for the GPU.

_KERNEL = "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float> >"
_LAUNCH = {"device": 0, "stream": 7, "grid": [64, 1, 1], "block": [128, 1, 1], "shared memory": 0}


def event(category: str, name: str, start: int, length: int, id: int, **details: object) -> str:
    """Times are in microseconds. The fields are those that Kineto writes."""
    lane = '"pid": 0, "tid": 7' if category == "kernel" else '"pid": 100, "tid": 100'
    arguments = json.dumps({"External id": id, "correlation": id, **details})
    return (
        f'{{"ph": "X", "cat": "{category}", "name": "{name}", {lane}, '
        f'"ts": {6_000_000_000_000 + start}.125, "dur": {length}.250, "args": {arguments}}},\n'
    )


def step(number: int) -> Iterator[str]:
    first = number * OPERATORS
    yield event("user_annotation", f"ProfilerStep#{number}", 20 * first, 20 * OPERATORS - 1, 0)
    for id in range(first, first + OPERATORS - 1):
        yield event("cpu_op", "aten::add", 20 * id + 1, 12, id)
        yield event("cuda_runtime", "cudaEventQuery", 20 * id + 2, 1, -id - 2)
        yield event("cuda_runtime", "cudaLaunchKernel", 20 * id + 5, 5, id)
        yield event("kernel", _KERNEL, 20 * id + 15, 15, id, **_LAUNCH)
    last = first + OPERATORS - 1
    yield event("cpu_op", "aten::item", 20 * last + 1, 14, last)
    yield event("cuda_runtime", "cudaStreamSynchronize", 20 * last + 2, 10, last)


def write(path: Path, size: float) -> int:
    """Writes whole steps until the file has `size` bytes, and returns their number."""
    with path.open("w") as file:
        file.write('{"traceEvents": [\n')
        for steps in itertools.count(1):
            file.writelines(step(steps))
            if file.tell() >= size:
                break
        file.write('{"ph": "i", "name": "Record Window End"}]}\n')
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1024, help="Size of the trace, in MiB.")
    size = parser.parse_args().megabytes * 2**20
    with tempfile.TemporaryDirectory() as folder:
        steps = write(path := Path(folder, "trace.json"), size)
        flags = ["--format=json", f"--output={folder}/report", f"--save={folder}/counts.json"]
        began = time.perf_counter()
        output = subprocess.check_output(
            [sys.executable, "-m", "streamgauge", "trace", path, *flags]
        )
        seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        megabytes = path.stat().st_size / 2**20
    calls = sum(each["count"] for each in json.loads(output)["calls"])
    if calls != steps * (2 * OPERATORS - 1):
        sys.exit(f"trace counted {calls:,} calls in {steps:,} steps, which is wrong")
    print("| File, MiB | Events | Seconds | CPU seconds | Peak MiB |\n|---|---|---|---|---|")
    print(
        f"| {megabytes:,.0f} | {steps * (4 * OPERATORS - 1):,} | {seconds:.1f} "
        f"| {used.ru_utime + used.ru_stime:.1f} | {used.ru_maxrss / 1024:,.0f} |"
    )


if __name__ == "__main__":
    main()
