"""`time` and the audit, with a Triton kernel."""

import pytest
import torch
import triton
import triton.language as tl

import streamgauge as sg
import streamgauge.torch as sgt

BLOCK = 1024


@triton.jit
def double_kernel(source, destination, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(destination + offsets, 2 * tl.load(source + offsets))


def double(x):
    y = torch.empty_like(x)
    double_kernel[(x.numel() // BLOCK,)](x, y, BLOCK)
    return y


@pytest.fixture
def x():
    return torch.randn(1024 * BLOCK, device="cuda")


def test_time(x):
    report = sg.time(lambda: double(x))
    print("A Triton kernel:", report)
    assert report.gated
    assert "Nothing measurable" not in str(report)


def test_a_kernel_on_the_current_stream_is_safe(x):
    sgt.assert_stream_safe(double, x)


def test_a_kernel_on_a_side_stream_that_does_not_wait_is_early(x):
    side = torch.cuda.Stream()

    def on_the_side(x):
        with torch.cuda.stream(side):
            y = double(x)
        torch.cuda.current_stream().wait_stream(side)
        return y

    report = sgt.audit(on_the_side, x)
    assert report.hazards == ("early_work",), report
