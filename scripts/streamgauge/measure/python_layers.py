"""Serves the cases of python_cases.py as `streamgauge-bench --serve` serves its own."""

import argparse
import json
import platform
import sys
import time

import streamgauge
from streamgauge.measure.python_cases import CASES, REVISED, measure, why_no_runtime
from streamgauge.measure.serve import PROTOCOL, Json

PROGRAM = "streamgauge-python"


def find_device(name: str, plugins: list[str]) -> tuple[str, bool]:
    """Its full name, and whether it is a GPU."""
    if why_no_runtime():  # as in a bundle, where PyTorch's cases can still run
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
    row: Json = {"name": name, "run_name": name, "run_type": "iteration", "threads": 1}
    try:
        interface = layer.open(device)
        started = time.thread_time_ns()
        cost = measure(operation.statement, interface, seconds)
        row |= {"iterations": cost.calls, "real_time": cost.call_ns, "loop_ns": cost.loop_ns}
        row |= {"cpu_time": (time.thread_time_ns() - started) / cost.calls}
    except Exception as error:  # whatever PyTorch raises fails this case and no other
        row |= {"iterations": 0, "real_time": 0.0, "cpu_time": 0.0}
        row |= {"error_occurred": True, "error_message": f"{type(error).__name__}: {error}"}
    context = {"python_version": platform.python_version()}
    if torch := sys.modules.get("torch"):
        context["torch_version"] = str(torch.__version__)
    return {"context": context, "benchmarks": [row | {"time_unit": "ns"}]}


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
