"""A fake streamgauge-bench and streamgauge-check, configured by script.json in the same folder.

It reports synthetic times, and appends "PID REQUEST" to the file `log` for every request.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(sys.argv[0]).parent
SCRIPT = json.loads((HERE / "script.json").read_text())
FLAGS = dict(argument.partition("=")[::2] for argument in sys.argv[1:])
CARDS = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(SCRIPT.get("gpus", 0)))))
PLUGIN_DEVICES = ["mine:0"] if "--plugin" in FLAGS else []
REQUIRED_VARIABLES = SCRIPT.get("environments", {})
GPUS = {f"cuda:{n}": card for n, card in enumerate(CARDS.split(",")) if SCRIPT.get("gpus")}


def log(what):
    """Logs `what`, and returns how many times it has been logged."""
    with (HERE / "log").open("a+") as file:
        file.write(f"{os.getpid()} {what}\n")
        file.seek(0)
        return sum(line.partition(" ")[2] == f"{what}\n" for line in file)


def send(message):
    print(json.dumps(message), flush=True)


def refuse(message):
    print(f"streamgauge-bench: {message}", file=sys.stderr)
    sys.exit(2)


def inject_fault(what):
    """Injects the fault for `what`, if any. A fault is [kind, first affected request]."""
    kind, first = SCRIPT["faults"].get(what, (None, 0))
    if log(what) < first:
        return None
    if kind == "crash":
        print("free(): invalid pointer", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if kind == "slow":
        time.sleep(0.05)
    if kind == "refuse":
        refuse("the driver is gone")
    if kind == "chatter":
        print('==PROF== connected\n{"other": 1}\n[1]', flush=True)
        print("x" * 200_000, file=sys.stderr, flush=True)
    if kind in ("hang", "gate"):
        with (HERE / "log").open("a") as file:
            file.write(f"{subprocess.Popen(['sleep', '600']).pid} grandchild\n")
        if kind == "gate":
            (HERE / "gate").write_text("reached")
        signal.pause()
    return kind


def why_skipped(name):
    unmet = any(
        os.environ.get(key) != value for key, value in REQUIRED_VARIABLES.get(name, {}).items()
    )
    return "it needs the environment" if unmet else SCRIPT["skip"].get(name)


def serve():
    device = FLAGS.get("--device", "host")
    device += "" if ":" in device else ":0"
    if device not in ("host:0", "host:1", *GPUS, *PLUGIN_DEVICES):
        refuse("no CUDA driver found; use --device host")
    if device in SCRIPT.get("broken", ()):
        refuse("the card is busy")
    inject_fault("start")
    cases = [
        {"name": name, "revision": 1, "counters": [], "skip": why_skipped(name)}
        | {
            "environment": REQUIRED_VARIABLES.get(name, {}),
            "tail_seconds": SCRIPT.get("tails", {}).get(name, 0),
        }
        | SCRIPT.get("declared", {}).get(name, {})
        for name in SCRIPT["cases"]
    ]
    send({"protocol": SCRIPT["protocol"], "device": device, "device_kind": "cpu", "cases": cases})
    for line in sys.stdin:
        name, seconds = line.split()
        run_name = f"{name}/iterations:1/manual_time"
        row = {"name": run_name, "run_name": run_name, "run_type": "iteration", "iterations": 1}
        row |= {"real_time": float(os.environ.get("FAKE_NS", 100)), "cpu_time": 1 / 3}
        row |= {"time_unit": "ns", "pid": os.getpid(), "seconds": float(seconds)}
        if inject_fault(name) == "error":
            row |= {"real_time": 0, "error_occurred": True, "error_message": "the gate timed out"}
        context = {"device_name": "Fake", "clock": str(os.getpid()), "card": GPUS.get(device)}
        context["QUEUES"] = os.environ.get("QUEUES", "unset")
        row["queues"] = int(os.environ.get("QUEUES", 0))
        send({"context": context | SCRIPT.get("context", {}), "benchmarks": [row]})


if Path(sys.argv[0]).name == "streamgauge-check":
    inject_fault("check")
    send({"checks": SCRIPT["checks"], "arguments": sys.argv[1:]})
    sys.exit(any(check["status"] == "fail" for check in SCRIPT["checks"]))
elif "--list-devices" in FLAGS:
    host = {"device": "host:0", "name": "Fake", "kind": "cpu"}
    cuda = {"backend": "cuda", "reason": "no driver"}
    gpus = [{"device": gpu, "name": "Fake", "kind": "gpu"} for gpu in GPUS]
    devices = [*gpus, host, *(host | {"device": device} for device in PLUGIN_DEVICES)]
    send(
        {
            "devices": devices,
            "unavailable": [cuda],
            "default": [*PLUGIN_DEVICES, *GPUS, "host:0"][0],
        }
    )
elif "--profile" in FLAGS:
    send({"arguments": sys.argv[1:], "pid": os.getpid()})
elif "--help" in FLAGS:
    print("--serve")
else:
    serve()
