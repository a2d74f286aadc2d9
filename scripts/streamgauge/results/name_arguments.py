"""Derives axes from the arguments in a Google Benchmark name, such as `BM_copy/size:1024/2`."""

import re
from functools import lru_cache

from streamgauge.results.model import Axis

_NUMBER = r"-?\d{1,19}(?:\.\d{1,19})?"
# `grouping.identities` may have appended a number such as #2, which is not part of the argument.
_ARGUMENT = re.compile(rf"(?:(?P<name>\w[\w .-]*):)?(?P<label>{_NUMBER})(?P<copy>#\d+)?")
_RUN_SETTINGS = ("iterations", "repeats", "min_time", "min_warmup_time")
_PLACEHOLDER = re.compile(r":\{|/\{arg\d*\}")


@lru_cache(maxsize=4096)
def template_and_axes(name: str) -> tuple[str, tuple[Axis, ...]]:
    """An argument without a name is called "arg". Several are called "arg1", "arg2" and so on."""
    function, *parts = name.split("/")
    found = {
        index: match
        for index, part in enumerate(parts)
        if (match := _ARGUMENT.fullmatch(part)) and match["name"] not in _RUN_SETTINGS
    }
    unnamed = sum(not match["name"] for match in found.values())
    axes: dict[str, Axis] = {}
    for position, (index, match) in enumerate(found.items(), 1):
        axis = match["name"] or ("arg" if unnamed == 1 else f"arg{position}")
        axis += f"_{position}" if axis in axes else ""
        axes[axis] = Axis(axis, float(match["label"]), "", match["label"])
        prefix = f"{match['name']}:" if match["name"] else ""
        parts[index] = f"{prefix}{{{axis}}}{match['copy'] or ''}"
    return "/".join([function, *parts]), tuple(axes.values())


def has_arguments(template: str) -> bool:
    """Whether a template has Google Benchmark's style of argument. No built-in case has it."""
    return bool(_PLACEHOLDER.search(template))
