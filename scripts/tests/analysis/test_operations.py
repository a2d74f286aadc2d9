"""The API calls that a comparison lists for a case are the ones that the case times."""

import re

import pytest
from built import ROOT

from streamgauge.analysis.operations import is_built_in, operation
from streamgauge.measure import python_cases
from streamgauge.results.context import Context

CASES = re.findall(
    r"^\| `([^`]+)`", (ROOT / "docs/reference/cases.md").read_text().split("-->")[1], re.M
)
# For each operation of the test back end in sanity_test.cpp, the calls that cause it.
CALLS_OF = {
    "launch": {"cudaLaunchKernel", "cudaMemcpyAsync", "cudaMemsetAsync"},
    "enqueue": {"cudaLaunchHostFunc"},
    "record": {"cudaEventRecord"},
    "wait": {"cudaStreamWaitEvent"},
    "stream_query": {"cudaStreamQuery"},
    "query_pending": {"cudaEventQuery"},
    "query_done": {"cudaEventQuery"},
    "read_elapsed": {"cudaEventElapsedTime"},
    "stream_sync": {"cudaStreamSynchronize"},
    "event_sync": {"cudaEventSynchronize"},
    "device_sync": {"cudaDeviceSynchronize"},
    "create_event": {"cudaEventCreateWithFlags", "cudaEventDestroy"},
    "create_stream": {"cudaStreamCreateWithPriority"},
    "destroy_stream": {"cudaStreamDestroy"},
    "allocate": {"cudaMalloc", "cudaHostAlloc"},
    "release": {"cudaFree", "cudaFreeHost"},
    "get_device": {"cudaGetDevice"},
    "set_device": {"cudaSetDevice"},
    "kernel": {"cudaLaunchKernel"},
    "copy": {"cudaMemcpyAsync"},
    "callback": {"cudaLaunchHostFunc"},
    "hop": {"cudaEventRecord", "cudaStreamWaitEvent"},
    "stamp": {"cudaEventRecord"},
}
CUDA_ONLY = re.compile(
    r"flag/.*|create/context|.*/(graph|driver|runtime|connections.*|cuda_malloc\w*|malloc_async)"
    r"|launch/while_busy/(mem\w+|copy_\w+)|wake/(stream|device)_.*"
)


def source(*folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return "".join(path.read_text() for path in files if path.suffix in (".h", ".cpp"))


def proven_operations():
    """Maps each pattern of sanity_test.cpp to the timed operations and the racing ones."""
    text = (ROOT / "benchmarks/tests/sanity_test.cpp").read_text()
    table = re.sub(r"//.*", "", text.split("expectations{")[1].split("\n};")[0])
    return {
        pattern: (
            set(re.findall(r"\{(\w+), [\d(s](?!t)", rest)),
            set(re.findall(r"\w+", rest)) & set(CALLS_OF),
        )
        for pattern, rest in re.findall(r'"([^"]+)"([^"]*)', table)
    }


def test_the_calls_agree_with_the_operations_that_each_portable_case_is_proven_to_time():
    proven = proven_operations()
    portable = [name for name in CASES if not CUDA_ONLY.fullmatch(name) and name[:5] != "lstm/"]
    assert len(portable) > 100
    # This is one operation of the test back end. The CUDA back end implements it with an event.
    proven["create/wait/stream"] = {"record", "wait"}, {"record", "wait"}
    for name in portable:
        timed, possible = next(each for key, each in proven.items() if re.fullmatch(key, name))
        calls = {call for call in operation(name, on_cuda=True).calls if call.startswith("cuda")}
        assert calls <= {call for each in possible for call in CALLS_OF[each]}, name
        # A timestamp is usually the means of measuring, and not the thing that is measured.
        assert all(calls & CALLS_OF[each] for each in timed - {"stamp"}), name


def test_every_case_has_a_kind_and_names_only_cuda_functions_that_the_sources_call():
    code = source("benchmarks/cases", "benchmarks/lstm/cuda")
    code += source("runtime/src/cuda", "runtime/include/streamgauge/cuda")
    calls = {call for name in CASES for call in operation(name, on_cuda=True).calls}
    native = {call for call in calls if re.match(r"cu(da|dnn)?[A-Z]", call)}
    assert len(native) > 30
    assert native <= set(re.findall(r"\w+", code))


def test_no_cuda_function_is_named_for_another_back_end():
    portable = (name for name in [*CASES, *python_cases.CASES] if not CUDA_ONLY.fullmatch(name))
    calls = " ".join(call for name in portable for call in operation(name, on_cuda=False).calls)
    assert "Event::query" in calls
    assert not re.search(r"\bcu(da|dnn)?[A-Z]", calls)


@pytest.mark.parametrize("on_cuda", [False, True])
def test_a_python_case_lists_the_statement_that_it_times(on_cuda):
    for name, (timed, _) in python_cases.CASES.items():
        assert operation(name, on_cuda=on_cuda).calls == (timed.statement,)


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({"streamgauge_format": "1", "executable": "build/bin/streamgauge-bench"}, True),
        ({"streamgauge_format": "2", "executable": "my_bench"}, False),
        ({"streamgauge_format": "2", "measured_with": "streamgauge.time"}, False),
        ({"executable": "streamgauge-bench"}, False),
        ({"streamgauge_format": "1", "device": ""}, False),
    ],
)
def test_another_program_may_use_the_same_names(context, expected):
    assert is_built_in(Context({"device": "cuda:0"} | context)) == expected
