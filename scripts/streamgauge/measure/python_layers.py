"""Serves the cases of python_cases.py with the protocol of `streamgauge-bench --serve`."""

import argparse
import json
import platform
import sys
import time

import streamgauge
from streamgauge.measure.python_cases import CASES, REVISED, measure, why_no_runtime
from streamgauge.measure.rows import Json, error_row, sample_row
from streamgauge.measure.serve import PROTOCOL
from streamgauge.results.model import Sample

PROGRAM = "streamgauge-python"


def find_device(name: str, plugins: list[str]) -> tuple[str, bool]:
    """Returns the device's full name, and whether it is a GPU."""
    if why_no_runtime():  # A bundle has no compiled module, but can still run PyTorch's cases.
        return name, name.startswith("cuda")
    for plugin in plugins:
        streamgauge.load_plugin(plugin)
    device = streamgauge.Device(name)
    return device.name, bool(device.info()["is_gpu"])


def greeting(device: str, is_gpu: bool) -> Json:
    return {
        "protocol": PROTOCOL,
        "device": device,
        "device_kind": "gpu" if is_gpu else "cpu",
        "cases": [
            {
                "name": name,
                "core": False,
                "template": name,
                "axes": [],  # As in the C++ cases of this family, each layer is a separate case.
                "revision": 2 if name in REVISED else 1,
                "description": f"{operation.description}, through {layer.through}.",
                "counters": [{"name": "loop_ns", "unit": "ns", "better": "neither"}],
                "skip": layer.skip(device),
            }
            for name, (operation, layer) in CASES.items()
        ],
    }


def answer(name: str, seconds: float, device: str) -> Json:
    operation, layer = CASES[name]
    try:
        interface = layer.open(device)
        started = time.thread_time_ns()
        cost = measure(operation.statement, interface, seconds)
        cpu_ns = (time.thread_time_ns() - started) / cost.calls
        sample = Sample(cost.call_ns, cpu_ns, {"loop_ns": cost.loop_ns})
        row = sample_row(name, sample, threads=1, iterations=cost.calls)
    except Exception as error:  # Any exception from PyTorch fails only this case.
        row = error_row(name, f"{type(error).__name__}: {error}")
    context = {"python_version": platform.python_version()}
    if torch := sys.modules.get("torch"):
        context["torch_version"] = str(torch.__version__)
    return {"context": context, "benchmarks": [row]}


def serve(device: str, is_gpu: bool) -> None:
    hello = greeting(device, is_gpu)
    print(json.dumps(hello), flush=True)
    runnable = {case["name"] for case in hello["cases"] if case["skip"] is None}
    for request in sys.stdin:
        name, _, seconds = request.strip().partition(" ")
        if name not in runnable:
            raise ValueError(f"'{name}' is not a case that can run here")
        print(json.dumps(answer(name, float(seconds), device)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(PROGRAM, description=__doc__)
    parser.add_argument("--device", required=True)
    parser.add_argument("--plugin", action="append", default=[])
    parser.add_argument("--serve", action="store_true", required=True)
    flags = parser.parse_args()
    try:
        serve(*find_device(flags.device, flags.plugin))
    except (RuntimeError, ValueError) as error:
        parser.exit(2, f"{PROGRAM}: {error}\n")


if __name__ == "__main__":
    main()
