"""Every family of cases with synthetic measurements that are plausible for a GPU."""

import random

from invented_results import SUITE, error_cases, result

from streamgauge.results.legacy_names import template_and_axes
from streamgauge.results.model import Case, Counter, Sample

_DECLARED = {
    "p99_ns": ("ns", "lower"),
    "cpu_ns": ("ns", "lower"),
    "process_cpu_ns": ("ns", "lower"),
    "speedup": ("", "higher"),
    "overlap": ("tasks", "higher"),
    "depth": ("launches", "higher"),
    "limited": ("", "neither"),
    "blocks": ("", "lower"),
}
_EXACT = ("depth", "limited", "blocks")
_WORK = {"20us": 2e4, "1ms": 1e6, "20ms": 2e7}


def measured(name, ns, samples=10, noise=0.02, seed=0, **counters):
    draw = random.Random(f"{name} {seed}")

    def sample():
        factor = 1 + noise * draw.uniform(-1, 1)
        values = {key: n * (1 if key in _EXACT else factor) for key, n in counters.items()}
        return Sample(ns * factor, counters=values)

    declared = tuple(Counter(key, *_DECLARED.get(key, ("ns", "neither"))) for key in counters)
    template, axes = template_and_axes(name)
    rows = tuple(sample() for _ in range(samples))
    return Case(name, rows, counters=declared, template=template, axes=axes)


def tail(ns, **more):
    return {"ns": ns, "p50_ns": ns, "p99_ns": 2 * ns, "max_ns": 9 * ns} | more


def _values():
    """Returns the time and the counters of each case."""
    found = dict(SUITE) | {"query/event/complete": 1800, "launch/enqueue": 2400}
    found |= {"query/event/no_launch": 410, "floor/atomic_load": 1.5, "floor/ping_pong": 120}
    found |= {
        "launch/throughput": 4700,
        "launch/to_start": tail(5200),
        "launch/to_host": tail(2900),
    }
    for call in ("copy", "fill", "allocate", "free", "memcpy", "memcpy_blocking_stream"):
        blocks = call in ("free", "memcpy_blocking_stream")
        found[f"launch/while_busy/{call}"] = {"ns": 1e7 if blocks else 4000, "blocks": int(blocks)}
    found |= {f"poll/scan/{n}": 400 * n for n in (1, 16, 128, 1024)}
    for n in (1, 2, 4, 8, 16):
        found[f"poll/own_event/{n}threads"] = 350 + 30 * n
        found[f"poll/one_event/{n}threads"] = 380 * n
    for call, ns in (("launch", 2500), ("query", 400)):
        found[f"poll/{call}_alone"] = tail(ns)
        for n in (1, 4):
            found[f"poll/{call}_beside_polls/{n}threads"] = tail(ns * (1 + n))
            found[f"poll/{call}_beside_syncs/{n}threads"] = tail(ns * 1.1)
    created = {"event/untimed": 300, "event/timed": 450, "event/blocking": 500, "event/pooled": 25}
    created |= {"stream/non_blocking": 9000, "stream/blocking": 9500, "wait/fresh": 1300}
    found |= {f"create/{name}": tail(ns) for name, ns in (created | {"wait/pooled": 900}).items()}
    found["create/context"] = {"ns": 9e7, "destroy_ns": 4e7}
    wait_methods = {"spin": 2e3, "block": 6e4, "yield": 3e3, "sleep": 9e4, "host_function": 1.5e5}
    for method, ns in wait_methods.items():
        for variant, work in _WORK.items():
            cpu = work if method in ("spin", "yield") else 1.5e4
            found[f"wake/{method}/{variant}"] = tail(ns, cpu_ns=cpu, process_cpu_ns=1.1 * cpu)
    found["wake/crowd/spin"] = tail(4e6, cpu_ns=1e6, process_cpu_ns=3e7)
    found["wake/crowd/block"] = tail(3e5, cpu_ns=2e4, process_cpu_ns=6e5)
    found |= {f"wake/idle_device/{n}streams": 900 + 250 * n for n in (1, 8, 32, 128)}
    for shape, ns in {"ping_pong": 3400, "chain": 7000, "fan_out": 9000, "diamond": 8000}.items():
        for variant, factor in {"untimed": 1, "timed": 1.6, "graph": 0.6}.items():
            found[f"dependency/{shape}/{variant}"] = ns * factor
    for variant, overlap in {"untimed": 1.8, "connections_1": 0.9, "connections_32": 1.8}.items():
        crossed = {"ns": 4e4 / overlap, "hop_ns": 2000, "overlap": overlap}
        found[f"dependency/crossed/{variant}"] = crossed
    found |= {f"dependency/ping_pong/connections_{n}": ns for n, ns in {1: 2100, 32: 3400}.items()}
    for us in (1, 2, 5, 20, 100):
        speedup = 2 * us / (us + 6)
        found[f"dependency/second_stream/{us}us"] = {"ns": 1e3 * (us + 6), "speedup": speedup}
    event_and_value = {"query_complete": (1800, 1.5), "record": (460, 1500), "hop": (1700, 4000)}
    for name, (event, value) in event_and_value.items():
        found |= {f"flag/{name}/event": event, f"flag/{name}/value": value}
    overlaps = {f"streams/{2**n}": min(2**n, 8) for n in range(7)}
    overlaps |= {f"connections/{n}": n for n in (1, 8, 32)}
    overlaps |= {"default_stream/blocking": 1, "default_stream/non_blocking": 4}
    found |= {f"overlap/{name}": {"ns": 1e6 / n, "overlap": n} for name, n in overlaps.items()}
    found |= {"overlap/priority/high": tail(2e4), "overlap/priority/same": tail(9e5)}
    found["overlap/queue_depth"] = {"ns": 2400, "depth": 1021, "limited": 1}
    layers = {"torch_generic": 520, "torch_cuda": 330, "python": 90, "generic": 23, "concrete": 20}
    for call, ns in {"query": 380, "record": 440, "wait": 400, "synchronize": 900}.items():
        for layer, more in (layers | {"runtime": 20, "driver": 0}).items():
            found[f"layer/{call}/{layer}"] = ns + more
    for lower, upper, ns in (
        ("driver", "runtime", 20),
        ("runtime", "concrete", 0),
        ("concrete", "generic", 3),
    ):
        found[f"layer/query/{lower}"] = {
            "ns": found[f"layer/query/{lower}"],
            f"{upper}_adds_ns": ns,
        }
    found |= {"layer/current_stream/generic": 4, "layer/current_stream/python": 80}
    found |= {"layer/guard/generic": 6, "layer/nvtx_range/push_pop": 3}
    blocks = {"cached": 30, "malloc": 14, "cuda_malloc": 2e5, "cuda_malloc_async": 1500}
    found |= {f"memory/allocate_free/{name}": ns for name, ns in blocks.items()}
    found |= {f"memory/record_stream/{n}": 700 * n for n in (1, 2, 4, 8)}
    found |= {f"memory/pending/{10**n}": 420 for n in range(5)}
    found |= {"lstm/set_stream/same": 20, "lstm/set_stream/other": 900}
    return found | {"lstm/two_streams/current_stream": 4e5, "lstm/two_streams/default_stream": 7e5}


def catalogue(device="cuda:0", scale=1, seed=0, checks=(), **context):
    """`scale` multiplies every time."""
    cases = error_cases("gated", {1000: 2900, 20_000: 2900, 1_000_000: 2900})
    for name, value in _values().items():
        values = value if isinstance(value, dict) else {"ns": value}
        scaled = {key: n * scale if key.endswith("ns") else n for key, n in values.items()}
        cases.append(measured(name, seed=seed, **scaled))
    kind = "gpu" if device.startswith("cuda") else "cpu"
    return result(cases, checks, device=device, **{"device_kind": kind} | context)
