"""Builds the commands that measure some cases of a comparison again."""

import re
import shlex
from collections.abc import Sequence

from streamgauge.analysis.compare.comparison import Comparison
from streamgauge.analysis.operations import BUILT_IN_PROGRAM, is_built_in
from streamgauge.results import rerun
from streamgauge.results.context import Context

MAX_NAMES = 8  # A filter lists at most this many cases or families.

_FOLDERS = ("BASE_FOLDER", "NEW_FOLDER")
_OUTPUT_FLAGS = ("--output=", "--format=", "--fail-on-")
_VARIABLES = ("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING")
_PYTHON_CASE = re.compile(r"layer/\w+/(python|torch_\w+)")


def commands(comparison: Comparison, names: Sequence[str] = ()) -> str:
    """Returns one duel, or three lines: measure the base, measure the new side, and compare."""
    if comparison.is_duel:
        words = [word for word in comparison.duel_command if not word.startswith(_OUTPUT_FLAGS)]
        return shlex.join(narrowed(words, names))
    sides = zip((comparison.base, comparison.new), _FOLDERS, strict=True)
    names = names or [row.name for row in comparison.rows]
    lines = [_measure(side.context, names, folder) for side, folder in sides]
    return "\n".join([*lines, shlex.join(["streamgauge", "compare", *_FOLDERS, *comparison.flags])])


def narrowed(command: Sequence[str], names: Sequence[str]) -> list[str]:
    """Adds a filter for the named cases, or for their families if there are many cases."""
    words, names = list(command), list(dict.fromkeys(names))
    families = list(dict.fromkeys(name.partition("/")[0] for name in names))
    unfiltered = [word for word in words if not word.startswith("--filter=")]
    if 0 < len(names) <= MAX_NAMES:
        return [*unfiltered, "--filter", f"^({'|'.join(map(re.escape, names))})$"]
    if 0 < len(families) <= MAX_NAMES and words == unfiltered:
        return [*words, "--filter", f"^({'|'.join(map(re.escape, families))})(/|$)"]
    return words


def program(context: Context) -> str:
    """Our harness records only the name of a program, which is then run from its own folder."""
    name = context.executable
    return name if "/" in name or name in ("", BUILT_IN_PROGRAM) else f"./{name}"


def _measure(context: Context, names: Sequence[str], folder: str) -> str:
    if other_tool := rerun.command(context, f"{folder}/$i.json"):
        return f"mkdir -p {folder} && for i in 1 2 3 4 5; do {other_tool}; done"
    settings = [
        f"{k}={context.text(k)}" for k in _VARIABLES if context.text(k) not in ("", "unset")
    ]
    words = ["env", *settings] if settings else []
    words += ["streamgauge", "run"]
    if is_built_in(context):
        words += ["--no-check"] + ["--python"] * any(map(_PYTHON_CASE.fullmatch, names))
    else:
        words += ["--bench", shlex.quote(program(context) or "PROGRAM")]
    words += ["--device", context.device] if context.device else []
    return shlex.join([*narrowed(words, names), "--output", folder])
