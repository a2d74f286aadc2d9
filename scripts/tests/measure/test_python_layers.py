"""The cases that `streamgauge run --python` adds."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest.mock import create_autospec

import pytest
from built import needs_cuda_build
from python_programs import ON_THE_STAND_IN

from streamgauge.errors import StreamgaugeError
from streamgauge.measure import python_cases, python_layers
from streamgauge.measure.python_cases import BATCH, LAYERS, OPERATIONS, Interface, measure
from streamgauge.measure.serve import Server

BINDING_CASES = [f"layer/{operation.name}/python" for operation in OPERATIONS]
LAYER = {layer.name: layer for layer in LAYERS}


def serve(device, **environment):
    settings = (f"{name}={value}" for name, value in environment.items())
    program = [sys.executable, "-m", "streamgauge.measure.python_layers", f"--device={device}"]
    return Server(["env", *settings, *program])


def runnable(server):
    return [case["name"] for case in server.cases if case["skip"] is None]


def skip_reasons(server, layer):
    return {case["skip"] for case in server.cases if case["name"].endswith(f"/{layer}")}


def test_the_host_measures_the_bindings_and_skips_pytorch_with_a_reason():
    with serve("host") as server:
        assert (server.device, runnable(server)) == ("host:0", BINDING_CASES)
        assert skip_reasons(server, "torch_cuda") == skip_reasons(server, "torch_generic")
        assert "no streams on host:0" in skip_reasons(server, "torch_cuda").pop()
        for name in BINDING_CASES:
            reply = server.measure(name, 0.005)
            assert reply.error is None
            assert reply.real_ns > 0 < reply.row["loop_ns"]
        assert set(reply.context) == {"python_version"}


@needs_cuda_build
def test_the_binding_cases_run_on_the_cuda_stand_in():
    with serve("cuda:1", **ON_THE_STAND_IN) as server:
        assert server.device_kind == "gpu"
        assert [server.measure(name, 0.001).error for name in BINDING_CASES] == [None] * len(
            BINDING_CASES
        )


def test_without_the_compiled_module_its_cases_are_skipped(tmp_path):
    with serve("host:0", STREAMGAUGE_BUILD=tmp_path) as server:
        assert not runnable(server)
        assert "scripts/setup" in skip_reasons(server, "python").pop()


def test_a_bad_device_is_rejected():
    with pytest.raises(StreamgaugeError, match="host:0 to host:1"):
        serve("host:7")


def test_without_pytorch_the_reason_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "streamgauge[torch]" in LAYER["torch_cuda"].skip("cuda:0")


def test_the_loop_overhead_is_subtracted_from_the_cost(monkeypatch):
    """On the fake clock, a query takes 70 ns and each iteration of the loop takes 3 ns."""
    now = SimpleNamespace(ns=0)

    def clock():
        now.ns += 3 * BATCH
        return now.ns

    class Stream:
        def query(self):
            now.ns += 70

        def synchronize(self):
            now.ns += 1_000_000

    monkeypatch.setattr(python_cases.time, "perf_counter_ns", clock)
    cost = measure("stream.query()", Interface(Stream, object, object, nullcontext, object), 0.001)
    assert (cost.call_ns, cost.loop_ns) == (70, 3)


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def cpu_torch(torch):
    if torch.version.cuda:
        pytest.skip("this PyTorch was built with CUDA")
    return torch


@pytest.mark.torch
@needs_cuda_build
def test_a_cpu_build_of_pytorch_is_skipped_on_a_cuda_device(cpu_torch):
    with serve("cuda:0", **ON_THE_STAND_IN) as server:
        assert runnable(server) == BINDING_CASES
        for layer in "torch_cuda", "torch_generic":
            assert skip_reasons(server, layer) == {
                f"PyTorch {cpu_torch.__version__} was built without CUDA"
            }


@pytest.mark.torch
def test_the_generic_cases_run_on_the_cpu_except_those_that_need_events(cpu_torch):
    def row(operation):
        reply = python_layers.answer(f"layer/{operation}/torch_generic", 0.001, "cpu")
        assert reply["context"]["torch_version"] == cpu_torch.__version__
        return reply["benchmarks"][0]

    assert row("query")["real_time"] > 0
    assert row("synchronize")["real_time"] > 0
    assert "doesn't support events" in row("record")["error_message"]


@pytest.mark.torch
def test_every_statement_fits_the_signatures_of_torch_cuda(torch):
    interface = Interface(
        lambda: create_autospec(torch.cuda.Stream, instance=True),
        lambda: create_autospec(torch.cuda.Event, instance=True),
        create_autospec(torch.cuda.current_stream),
        nullcontext,
        object,
    )
    for operation in OPERATIONS:
        assert measure(operation.statement, interface, 0.001).calls > 0
