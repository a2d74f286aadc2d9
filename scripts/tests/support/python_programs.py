"""Runs a Python program in a separate interpreter, on `host` or on the stand-in for CUDA."""

import os
import subprocess
import sys
import textwrap

import pytest
from built import BUILD, needs_cuda_build

ON_THE_STAND_IN = {"STREAMGAUGE_BUILD": str(BUILD / "testing")}
HANDLES_LEFT = 86  # the stand-in's exit status if a stream or an event outlives the program

on_both = pytest.mark.parametrize("device", ["host", pytest.param("cuda", marks=needs_cuda_build)])


def run_python(program, **environment):
    return subprocess.run(
        [sys.executable, "-X", "dev", "-c", program],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=60,
    )


def on_device(device, body, *, leaves_handles=False):
    """Runs `body` as a function that can use `stream` and `sg`, and returns the printed lines."""
    program = f"""
import gc, os, signal, sys, threading, weakref
import streamgauge as sg
def main():
    sg.set_device({device!r})
    stream = sg.Stream()
{textwrap.indent(textwrap.dedent(body), "    ")}
main()
gc.collect()
"""
    done = run_python(program, **(ON_THE_STAND_IN if device == "cuda" else {}))
    assert done.returncode in (0, HANDLES_LEFT if leaves_handles else 0), done.stderr
    assert leaves_handles or not done.stderr, done.stderr
    return done.stdout.splitlines()
