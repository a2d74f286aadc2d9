"""A fake benchmark for one side of a duel: `fake_benchmark.py SCRIPT FLAGS`, where SCRIPT is JSON.

"times" maps each case to a synthetic time, or to "crash", "hang" or "error" to make it fail that
way. A list of times stands for benchmarks that share the name. "more" holds further keys for rows.
With a "kind", it supports --serve like streamgauge-bench. It appends its actions to the file "log".
"""

import json
import os
import re
import signal
import sys

SCRIPT = json.loads(sys.argv[1])
FLAGS = dict(argument.partition("=")[::2] for argument in sys.argv[2:])
TIMES = SCRIPT["times"]


def log(what):
    with open(SCRIPT["log"], "a") as file:  # noqa: PTH123
        print(SCRIPT["side"], os.getpid(), what, file=file)


def times(name):
    return TIMES[name] if isinstance(TIMES[name], list) else [TIMES[name]]


def measured(*names):
    log("measure")
    rows = [row for name in names for row in measured_rows(name)]
    return json.dumps({"context": {"scale": os.environ.get("SCALE", "1")}, "benchmarks": rows})


def measured_rows(name):
    if TIMES[name] == "hang":
        signal.pause()
    if TIMES[name] == "crash":
        os._exit(9)
    rows = []
    for family, time in enumerate(times(name)):
        row = {"name": f"{name}/real_time", "run_type": "iteration", "time_unit": "us"}
        if time == "error":
            row |= {"error_occurred": True, "error_message": "no premise"}
        else:
            row["real_time"] = time * float(os.environ.get("SCALE", 1))
        rows.append(row | {"family_index": family} | SCRIPT.get("more", {}))
    return rows


if "--help" in FLAGS:
    print("--serve" if "kind" in SCRIPT else "benchmark [--benchmark_list_tests]")
elif "--serve" in FLAGS:
    cases = [{"name": name, "revision": SCRIPT.get("revised", {}).get(name, 1)} for name in TIMES]
    log("start")
    greeting = {"protocol": 1, "device": "x:0", "device_kind": SCRIPT["kind"], "cases": cases}
    print(json.dumps(greeting), flush=True)
    for line in sys.stdin:
        print(measured(line.split()[0]), flush=True)
    log("stop")
elif "--benchmark_list_tests" in FLAGS:
    names = (f"{name}/real_time" for name in TIMES for _ in times(name))
    listed = (name for name in names if re.search(FLAGS.get("--benchmark_filter", ""), name))
    print(f"Welcome, {SCRIPT['side']}", *listed, sep="\n")
else:
    matches = [n for n in TIMES if re.search(FLAGS.get("--benchmark_filter", ""), f"{n}/real_time")]
    if not matches:
        print("Failed to match any benchmarks against regex", file=sys.stderr)
        sys.exit(0)
    chosen = matches if "--benchmark_filter" in FLAGS else matches[:1]
    with open(FLAGS["--benchmark_out"], "w") as out:  # noqa: PTH123
        out.write(measured(*chosen))
