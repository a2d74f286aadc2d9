"""The case that times an NVTX range, under a tool that reports each call."""

import json

from built import BUILD, needs_cuda_build, run


@needs_cuda_build
def test_each_operation_is_one_push_and_one_pop():
    done = run(
        "streamgauge-bench", "--device=host", "--filter=layer/nvtx_range",
        "--benchmark_min_time=0.001", "--benchmark_format=json",
        NVTX_INJECTION64_PATH=BUILD / "testing" / "libnvtx_recorder.so",
    )  # fmt: skip
    (row,) = json.loads(done.stdout)["benchmarks"]
    measured = done.stderr.split("] measure\n")[1].split("nvtx pop [streamgauge]")[0]
    assert measured == "nvtx open range\nnvtx close\n" * row["iterations"]
