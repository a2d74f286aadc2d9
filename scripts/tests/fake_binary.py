"""Speaks for streamgauge-bench and streamgauge-check, and misbehaves as script.json beside it says.

Its times are invented. It appends "PID WHAT" to the file `log` for all that it is asked.
"""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

HERE = Path(sys.argv[0]).parent
SCRIPT = json.loads((HERE / "script.json").read_text())
FLAGS = dict(argument.partition("=")[::2] for argument in sys.argv[1:])
CARDS = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(map(str, range(SCRIPT.get("gpus", 0)))))
GPUS = {f"cuda:{n}": card for n, card in enumerate(CARDS.split(",")) if SCRIPT.get("gpus")}


def log(what):
    """Gives how often `what` has now been logged."""
    with (HERE / "log").open("a+") as file:
        file.write(f"{os.getpid()} {what}\n")
        file.seek(0)
        return sum(line.partition(" ")[2] == f"{what}\n" for line in file)


def say(message):
    print(json.dumps(message), flush=True)


def refuse(message):
    print(f"streamgauge-bench: {message}", file=sys.stderr)
    sys.exit(2)


def misbehave(what):
    """A fault is [kind, the first time that it happens]."""
    kind, first = SCRIPT["faults"].get(what, (None, 0))
    if log(what) < first:
        return None
    if kind == "crash":
        print("free(): invalid pointer", file=sys.stderr, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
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


def serve():
    device = FLAGS.get("--device", "host")
    device += "" if ":" in device else ":0"
    if device not in ("host:0", "host:1", *GPUS):
        refuse("no CUDA driver found; use --device host")
    names = [name for name in SCRIPT["cases"] if re.search(FLAGS.get("--filter", ""), name)]
    if not names:
        refuse("the filter matches no case")
    misbehave("start")
    cases = [
        {"name": name, "revision": 1, "counters": [], "skip": SCRIPT["skip"].get(name)}
        for name in names
    ]
    say({"protocol": SCRIPT["protocol"], "device": device, "device_kind": "cpu", "cases": cases})
    for line in sys.stdin:
        name, seconds = line.split()
        run_name = f"{name}/iterations:1/manual_time"
        row = {"name": run_name, "run_name": run_name, "run_type": "iteration", "iterations": 1}
        row |= {"real_time": float(os.environ.get("FAKE_NS", 100)), "cpu_time": 1 / 3}
        row |= {"time_unit": "ns", "pid": os.getpid(), "seconds": float(seconds)}
        if misbehave(name) == "error":
            row |= {"real_time": 0, "error_occurred": True, "error_message": "the gate timed out"}
        context = {"device_name": "Fake", "clock": str(os.getpid()), "card": GPUS.get(device)}
        say({"context": context, "benchmarks": [row]})


if Path(sys.argv[0]).name == "streamgauge-check":
    misbehave("check")
    say({"checks": SCRIPT["checks"], "arguments": sys.argv[1:]})
    sys.exit(any(check["status"] == "fail" for check in SCRIPT["checks"]))
elif "--list-devices" in FLAGS:
    host = {"device": "host:0", "name": "Fake", "kind": "cpu"}
    cuda = {"backend": "cuda", "reason": "no driver"}
    gpus = [{"device": gpu, "name": "Fake", "kind": "gpu"} for gpu in GPUS]
    say({"devices": [*gpus, host], "unavailable": [cuda], "default": next(iter(GPUS), "host:0")})
elif "--help" in FLAGS:
    print("--serve")
else:
    serve()
