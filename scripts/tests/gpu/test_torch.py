"""`time`, the audit and shared streams, with PyTorch on a GPU."""

import re
import runpy
from pathlib import Path

import pytest
import torch

import streamgauge as sg
import streamgauge.torch as sgt

ROOT = Path(__file__).resolve().parents[3]


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference" / page).read_text(), re.S)
    return [block for block in blocks if "import torch" in block]


@pytest.mark.parametrize("entered", [False, True])
@pytest.mark.parametrize("make", [torch.cuda.Stream, lambda: torch.Stream("cuda")])
def test_time_makes_either_kind_of_stream_current(make, entered):
    stream, x, seen = make(), torch.ones(1 << 20, device="cuda"), set()

    def work():
        seen.add(torch.cuda.current_stream().stream_id)
        x.add_(1)

    if entered:
        with stream:
            report = sg.time(work, stream)
    else:
        report = sg.time(work, stream)
    assert (seen, report.gated) == ({stream.stream_id}, True)
    assert "Nothing measurable" not in str(report)
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


def test_time_agrees_with_pytorchs_events_on_long_work():
    x = torch.randn(4096, 4096, device="cuda")
    report = sg.time(lambda: x @ x)
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    x @ x  # keeps the GPU busy while the others are launched
    start.record()
    for _ in range(10):
        x @ x
    stop.record()
    stop.synchronize()
    theirs_ns = start.elapsed_time(stop) * 1e6 / 10
    print(f"A matrix product: {report.median_ns:.0f} ns, and {theirs_ns:.0f} ns by PyTorch")
    assert report.gated
    assert report.median_ns == pytest.approx(theirs_ns, rel=0.25)


@pytest.mark.parametrize("make", [sg.Stream, sg.default_stream])
def test_pytorchs_work_goes_to_our_stream(make):
    ours, x = make(), torch.zeros(8, device="cuda")
    x.add_(1)  # loads the kernel
    torch.cuda.synchronize()
    with sg.Gate(ours), torch.cuda.stream(sgt.to_torch(ours)):
        x.add_(1)
        assert not torch.cuda.current_stream().query()
    ours.synchronize()
    assert x.tolist() == [2] * 8


def test_our_gate_holds_pytorchs_stream():
    theirs = torch.cuda.Stream()
    with sg.Gate(sg.ExternalStream(theirs)):
        assert not theirs.query()
    theirs.synchronize()


def test_a_stream_can_be_described_while_pytorch_captures_it():
    ours, graph, x = sg.Stream(), torch.cuda.CUDAGraph(), torch.zeros(8, device="cuda")
    with torch.cuda.graph(graph, stream=sgt.to_torch(ours)):
        x.add_(1)
        described = repr(ours), repr(sg.ExternalStream(torch.cuda.current_stream()))
    graph.replay()
    assert x.tolist() == [1] * 8
    assert described[0] == repr(ours)


def test_the_example():
    assert runpy.run_path(str(ROOT / "examples" / "audit_torch.py"))["main"]() == 0


def test_the_manuals_examples(capsys):
    (audit,), (sharing,) = examples("audit.md"), examples("python.md")
    names = {}
    exec(audit, names)
    names["test_lstm_keeps_to_the_current_stream"]()
    exec(sharing, {})
    assert capsys.readouterr().out == "8.0\n"


@pytest.mark.parametrize("hazard", ["unjoined_work", "default_stream"])
def test_side_streams(hazard):
    side = torch.cuda.Stream() if hazard == "unjoined_work" else torch.cuda.default_stream()

    def fn(x):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            y = x + 1
        if hazard != "unjoined_work":
            torch.cuda.current_stream().wait_stream(side)
        return y

    report = sgt.audit(fn, torch.ones(1024, device="cuda"))
    assert report.hazards == (hazard,), report


@pytest.mark.parametrize("correct", [False, True])
def test_record_stream(correct):
    side = torch.cuda.Stream()

    def fn(x):
        temporary = x + 1
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            y = temporary * 2
        if correct:
            temporary.record_stream(side)
        del temporary
        other = x - 1
        torch.cuda.current_stream().wait_stream(side)
        return y + other

    report = sgt.audit(fn, torch.ones(1024, device="cuda"))
    assert (report.hazards, report.safe) == (() if correct else ("stream_race",), correct), report


@pytest.mark.parametrize("correct", [False, True])
def test_staging_buffer(correct):
    staging = torch.zeros(1024).pin_memory()

    def fn(x, tokens):
        return x + (tokens if correct else staging.copy_(tokens)).to("cuda", non_blocking=True)

    report = sgt.audit(fn, torch.ones(1024, device="cuda"), torch.ones(1024).pin_memory())
    expected = () if correct else ("host_overwrite",)
    assert (report.hazards, report.safe) == (expected, correct), report
