"""Audits three PyTorch functions on a GPU: one that is safe, and two that are not.

    python examples/audit_torch.py

Exits with 0 if every verdict is the expected one, 1 if not, and 2 without a GPU.
"""

import sys

import torch

import streamgauge.torch


def normalise(x):
    return x / x.abs().max().item()  # .item() waits for the GPU


def square_on_a_side_stream(x, side):
    # Missing here: side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        y = x * x
    torch.cuda.current_stream().wait_stream(side)
    y.record_stream(torch.cuda.current_stream())
    return y


def main():
    if not torch.cuda.is_available():
        print("This example needs a GPU, and a PyTorch that was built for CUDA.", file=sys.stderr)
        return 2
    x = torch.randn(8, 4, 32, device="cuda")
    audits = [
        ("torch.nn.LSTM", torch.nn.LSTM(32, 64).cuda(), [x], ()),
        ("normalise", normalise, [x], ("blocks_host",)),
        ("a side stream", square_on_a_side_stream, [x, torch.cuda.Stream()], ("early_work",)),
    ]
    as_expected = True
    for name, fn, args, hazards in audits:
        report = streamgauge.torch.audit(fn, *args)
        print(f"{name}: {report}\n")
        as_expected &= report.hazards == hazards and report.safe == (not hazards)
    return 0 if as_expected else 1


if __name__ == "__main__":
    sys.exit(main())
