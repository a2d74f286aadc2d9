"""Describes this machine in the same words as the results of streamgauge-bench."""

from streamgauge.measure import binaries
from streamgauge.measure.serve import Server

# These keys describe the program that answered or its device, and not the machine.
_OMITTED = {
    *("executable", "commit", "dirty", "compiler", "build_type", "benchmark_version"),
    *("library_version", "library_build_type", "json_schema_version"),
    *("device", "device_name", "device_kind", "wait_policy"),
}


def describe_host() -> dict[str, object]:
    """Returns the context of a very short measurement on the CPU, which leaves every GPU alone."""
    with Server([binaries.find(binaries.BENCH), "--device=host"]) as server:
        context = server.measure("floor/atomic_load", 0.001).context
    return {key: value for key, value in context.items() if key not in _OMITTED}
