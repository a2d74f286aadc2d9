"""Describes the two sides of a comparison: their hardware, drivers and dates."""

from collections.abc import Callable

from streamgauge.analysis.compare.comparison import Comparison, Side
from streamgauge.render.document import Paragraph
from streamgauge.render.labels import CPU_NOTE
from streamgauge.render.numbers import count, short_list
from streamgauge.render.table import Span
from streamgauge.results.sides import devices_by_model

_SHORT_COMMIT = 10

# The first of these that differs is the subject of the comparison.
_CHANGES: dict[str, Callable[[Side], str]] = {
    "device": lambda side: side.context.device,
    "driver": lambda side: side.driver,
    "commit": lambda side: side.context.commit[:_SHORT_COMMIT],
    "machine": lambda side: side.context.host_name,
}
# A new driver changes these keys too.
_DRIVER_KEYS = ("_driver", "driver_version", "opencl_version")
_SHOWN_KEYS = (
    *("device", "device_name", "cpu_model", "num_cpus", "host_name"),
    *("_driver", "driver_version", "commit"),
)


def scope(comparison: Comparison) -> str:
    """For example, "On NVIDIA H200, from driver 570.1 to 580.2"."""
    old, now = _model(comparison.base), _model(comparison.new)
    what, before, after = _change(comparison)
    change = f"{what} {before} to {after}" if what else ""
    if old and now and old != now:
        return f"From {old} to {now}" + (f", and from {change}" if what == "driver" else "")
    if old and old == now:
        return f"On {old}" + (f", from {change}" if change else "")
    return f"From {change or 'base to new'}"


def sources(comparison: Comparison) -> list[Paragraph]:
    """Hardware that both sides share is named once, and so is the fact that it is no GPU."""
    base, new = comparison.base, comparison.new
    shared = [part for part in _hardware(base) if part in _hardware(new)]
    both_on_cpu = base.on_cpu and new.on_cpu
    lines = {"Hardware:": "; ".join(filter(None, (", ".join(shared), CPU_NOTE * both_on_cpu)))}
    for name, side in (("Base:", base), ("New:", new)):
        sizes = [] if comparison.is_duel else [count(side.runs, "run")]
        facts = [
            ", ".join(part for part in _hardware(side) if part not in shared),
            CPU_NOTE * (side.on_cpu and not both_on_cpu),
            _driver(side),
            _dates(side),
            ", ".join(sizes + [count(side.processes, "process")] * bool(side.processes)),
        ]
        lines[name] = f"{side.label} ({'; '.join(filter(None, facts))})"
    return [Paragraph([Span(name, bold=True), Span(text)]) for name, text in lines.items() if text]


def other_differences(comparison: Comparison) -> list[tuple[str, str, str]]:
    """Returns each key and its two values, unless the top of the page already shows them."""
    lines = [scope(comparison), *(line.spans[-1].text for line in sources(comparison))]
    found = []
    for each in comparison.differences:
        before, after = ("not recorded" if text is None else text for text in (each.base, each.new))
        if each.key == "commit" and len(before) == len(after) == 40:
            before, after = before[:_SHORT_COMMIT], after[:_SHORT_COMMIT]
        is_shown = all(any(text in line for line in lines) for text in (before, after))
        if not (is_shown and each.key.endswith(_SHOWN_KEYS) and None not in (each.base, each.new)):
            found.append((each.key, before, after))
    return found


def other_causes(comparison: Comparison) -> str:
    """Warns against blaming a new driver if it is not the only difference."""
    others = [each.key for each in comparison.differences if not each.key.endswith(_DRIVER_KEYS)]
    if not others or _change(comparison)[0] != "driver":
        return ""
    return f"The driver is not the only difference. The sides also differ in {short_list(others)}."


def _change(comparison: Comparison) -> tuple[str, str, str]:
    for what, read in _CHANGES.items():
        before, after = read(comparison.base), read(comparison.new)
        if before and after and before != after:
            return what, before, after
    return "", "", ""


def _model(side: Side) -> str:
    return " and ".join(devices_by_model(side.context)) or side.context.cpu_model


def _hardware(side: Side) -> list[str]:
    context = side.context
    devices = [
        " as ".join(filter(None, (model, " and ".join(own))))
        for model, own in devices_by_model(context).items()
    ]
    cpu = "" if context.cpu_model == context.device_name else context.cpu_model
    cores = count(int(context.num_cpus), "CPU") if context.num_cpus else ""
    host = context.host_name and f"machine {context.host_name}"
    return [part for part in (*devices, cpu, cores, host) if part]


def _driver(side: Side) -> str:
    """A vendor will ask for a GPU's driver, so its absence is stated."""
    version = side.driver or "not recorded" * (side.context.text("device_kind") == "gpu")
    cuda = side.context.text("cuda_driver")
    return ", ".join(filter(None, (version and f"driver {version}", cuda and f"CUDA {cuda}")))


def _dates(side: Side) -> str:
    """A date has no time zone, because the files of other programs often record none."""
    if not (dates := side.dates):
        return ""
    first, last = dates[0], dates[-1]
    if first.date() != last.date():
        return f"measured {first:%Y-%m-%d} to {last:%Y-%m-%d}"
    return f"measured {first:%Y-%m-%d %H:%M}"
