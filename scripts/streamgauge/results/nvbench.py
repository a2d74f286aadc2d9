"""Converts the JSON of NVBench, in any version 1.x of its format, to one result per GPU."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from streamgauge.results.json_values import Object, is_number, label, mapping, objects, string
from streamgauge.results.measurement import SAMPLES, Measurement, to_document
from streamgauge.results.model import Axis, Counter

TOOL = "NVBench"

# NVBench reports an exception as a skipped state whose reason starts with this text.
_FAILURE = "Unexpected error"
_ITEMS = Counter("items_per_second", "items/s", "higher")
_BYTES = Counter("bytes_per_second", "bytes/s", "higher")
_NOISE = Counter("noise", "%", "neither")


@dataclass(frozen=True, slots=True)
class _Mode:
    """One of the ways in which NVBench times a state."""

    name: str
    clock: str
    description: str

    @property
    def time_tag(self) -> str:
        """Only recent versions also report a median, so the mean keeps all files comparable."""
        return f"nv/{self.name}/time/{self.clock}/mean"


_MODES = (
    _Mode("cold", "gpu", "Mean GPU time of one isolated launch."),
    _Mode("batch", "gpu", "Mean GPU time of one launch in a batch, with warm caches."),
    _Mode("cpu_only", "cpu", "Mean host time of one call."),
)


def is_nvbench(document: Object) -> bool:
    benchmarks = document.get("benchmarks")
    if "devices" not in document or not isinstance(benchmarks, list | None):
        return False
    return all(isinstance(each, dict) and "states" in each for each in benchmarks or [])


def convert(document: Object) -> list[dict[str, object]]:
    meta = mapping(document, "meta")
    _check_version(mapping(mapping(meta, "version"), "json"))
    gpus = {label(gpu.get("id")): gpu for gpu in objects(document, "devices")}
    by_gpu: dict[str, list[Measurement]] = {}
    without_gpu: list[Measurement] = []
    for benchmark in objects(document, "benchmarks"):
        for state, measurements in _states(benchmark):
            # A state of a benchmark that uses no GPU has an arbitrary value as its device.
            if not benchmark.get("devices"):
                without_gpu += measurements
            elif (index := label(state.get("device"))) in gpus:
                by_gpu.setdefault(index, []).extend(measurements)
            else:
                raise ValueError(f'has a state on the device {index!r}, which "devices" lacks')
    if not by_gpu and not without_gpu:
        raise ValueError("is NVBench's JSON, but contains no benchmark states")

    # NVBench writes no "context". A user can add one, to record the commit or the host.
    context = _describe_program(meta) | dict(mapping(document, "context"))
    if not by_gpu:
        return [to_document(context, without_gpu)]
    by_gpu[min(by_gpu)] += without_gpu
    return [to_document(_describe_gpu(gpus[i]) | context, by_gpu[i]) for i in gpus if i in by_gpu]


def benchmark_of(case: str) -> str:
    """Returns NVBench's name for the benchmark that a case belongs to."""
    return re.split(rf"/(?:{'|'.join(mode.name for mode in _MODES)})\b", case)[0]


def _check_version(version: Object) -> None:
    if "major" not in version:
        raise ValueError("has NVBench's format from before 1.0; measure with a newer NVBench")
    if (major := version["major"]) not in (1, "1"):
        raise ValueError(f"has NVBench's format {major!r}, not 1; upgrade streamgauge")


def _describe_program(meta: Object) -> dict[str, object]:
    """The commit in `meta` belongs to NVBench itself, and not to the measured code."""
    library = mapping(mapping(meta, "version"), "nvbench")
    version = string(library, "string"), string(library, "git_sha")[:8]
    arguments = meta.get("argv")
    return {
        "measured_with": TOOL,
        "nvbench_version": "+".join(filter(None, version)),
        "executable": arguments[0] if isinstance(arguments, list) and arguments else None,
    }


def _describe_gpu(gpu: Object) -> dict[str, object]:
    sm = gpu.get("sm_version", "")  # 860 means compute capability 8.6.
    return {
        "device": f"cuda:{label(gpu.get('id'))}",
        "device_name": string(gpu, "name"),
        "device_kind": "gpu",
        "compute_capability": f"{sm / 100:.1f}" if is_number(sm) else None,
        "gpu_sm_count": gpu.get("number_of_sms"),
        "ecc": {"True": "on", "False": "off"}.get(str(gpu.get("ecc_state"))),
    }


def _states(benchmark: Object) -> Iterator[tuple[Object, list[Measurement]]]:
    """Yields each state with one measurement for each mode in which it was timed."""
    if not (name := string(benchmark, "name")):
        raise ValueError("has a benchmark without a name")
    states = [(state, _summaries(state)) for state in objects(benchmark, "states")]
    # A state that was not timed does not name its modes, so it gets those of the other states.
    usual = [mode for mode in _MODES if any(mode.time_tag in values for _, values in states)]
    for state, values in states:
        axes = [_axis(value) for value in objects(state, "axis_values")]
        timed = [mode for mode in _MODES if mode.time_tag in values]
        if timed and not state.get("is_skipped"):
            yield state, [_timed(_named(name, mode, axes), mode, values) for mode in timed]
        else:
            yield state, [_untimed(_named(name, m, axes), state) for m in usual or _MODES[:1]]


def _named(benchmark: str, mode: _Mode, axes: Sequence[Axis]) -> Measurement:
    prefix = f"{benchmark}/{mode.name}"
    name = prefix + "".join(f"/{axis.name}:{axis.label}" for axis in axes)
    template = prefix + "".join(f"/{axis.name}:{{{axis.name}}}" for axis in axes)
    return Measurement(name, template, axes, mode.description)


def _timed(case: Measurement, mode: _Mode, values: Mapping[str, float]) -> Measurement:
    def value(tag: str) -> float:
        return values.get(f"nv/{mode.name}/{tag}", math.nan)

    counters = {
        _ITEMS: value("bw/item_rate"),
        _BYTES: value("bw/global/bytes_per_second"),
        _NOISE: 100 * value(f"time/{mode.clock}/stdev/relative"),
        SAMPLES: value("sample_size"),
    }
    if mode.name != "batch":
        own = (tag for tag in values if not tag.startswith("nv/"))  # Added by the benchmark.
        counters |= {Counter(tag, "", "neither"): values[tag] for tag in own}
    return replace(
        case,
        real_ns=1e9 * values[mode.time_tag],
        cpu_ns=1e9 * value("time/cpu/mean"),
        counters={counter: each for counter, each in counters.items() if math.isfinite(each)},
    )


def _untimed(case: Measurement, state: Object) -> Measurement:
    if not state.get("is_skipped"):
        return replace(case, error="NVBench recorded no time for it")
    reason = string(state, "skip_reason") or "skipped"
    return (
        replace(case, error=reason) if reason.startswith(_FAILURE) else replace(case, skip=reason)
    )


def _summaries(state: Object) -> dict[str, float]:
    """Returns the value of each summary by its tag, or NaN if it has no numeric value."""
    values = {}
    for summary in objects(state, "summaries"):
        tag, items = string(summary, "tag"), objects(summary, "data")
        numeric = (i for i in items if i.get("name") == "value" and i.get("type") != "string")
        values[tag] = next((_number(item, tag) for item in numeric), math.nan)
    return values


def _axis(item: Object) -> Axis:
    """The value of a type axis is a string too."""
    name = string(item, "name")
    if item.get("type") != "string" and math.isfinite(number := _number(item, name)):
        # Rounding hides the error that a generated range has, as in 0.00030000000000000003.
        shown = str(number) if item.get("type") == "int64" else f"{number:.12g}"
        return Axis(name, number, "", shown)
    text = str(item.get("value"))
    return Axis(name, text, "", text)


def _number(item: Object, name: str) -> float:
    """NVBench writes its numbers as strings, so that 64-bit integers stay exact."""
    value: Any = item.get("value")
    try:
        return int(value) if item.get("type") == "int64" else float(value)
    except (TypeError, ValueError):
        raise ValueError(f"the value of {name!r} is not a number: {value!r:.40}") from None
