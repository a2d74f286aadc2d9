"""Builds the commands that measure some cases of a comparison again."""

import re
import shlex
from collections.abc import Sequence

from streamgauge.analysis.compare.comparison import Comparison, Side
from streamgauge.analysis.operations import BUILT_IN_PROGRAM, is_built_in, is_python_case
from streamgauge.results import rerun
from streamgauge.results.context import Context

MAX_NAMES = 8  # The filters of one command list at most this many cases or families.

_MAX_FILTER = 54  # A filter of this length fits on a line of 80 columns, with its flag and quotes.
_FOLDERS = ("BASE_FOLDER", "NEW_FOLDER")
_OUTPUT_FLAGS = ("--output=", "--format=", "--fail-on-")
_VARIABLES = ("CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING")
_BUNDLED_BACKENDS = ("cuda", "host", "immediate", "example", "opencl")


def commands(comparison: Comparison, names: Sequence[str] = ()) -> str:
    """Returns one duel, or three lines: measure the base, measure the new side, and compare."""
    if comparison.is_duel:
        words = applicable(comparison, comparison.duel_command, names)
        return shlex.join(narrowed([w for w in words if not w.startswith(_OUTPUT_FLAGS)], names))
    sides = zip((comparison.base, comparison.new), _FOLDERS, strict=True)
    names = names or [row.name for row in comparison.rows]
    lines = [_measure(side.context, names, folder) for side, folder in sides]
    flags = applicable(comparison, comparison.flags, names)
    return "\n".join([*lines, shlex.join(["streamgauge", "compare", *_FOLDERS, *flags])])


def duel_command(base: Side, new: Side, flags: Sequence[str]) -> tuple[str, ...]:
    """Returns a duel of two stored sides, or nothing if a duel cannot measure them.

    It has placeholders unless the files name two different benchmark commands.
    """
    if not (_can_duel(base) and _can_duel(new)) or _needs_two_setups(base, new):
        return ()
    sides = [
        shlex.join([_program(context), *_device_flags(context)])
        for context in (base.context, new.context)
        if context.executable
    ]
    if len(set(sides)) < 2:
        sides = ["BASE COMMAND", "NEW COMMAND"]
    return "streamgauge", "duel", *sides, *flags


def applicable(comparison: Comparison, words: Sequence[str], names: Sequence[str]) -> list[str]:
    """Drops each --counter that none of the named cases reports, because it would be an error."""
    reported = {r.counter.name for r in comparison.counters if r.counter and r.name in names}

    def applies(word: str) -> bool:
        counter = re.fullmatch(r"--counter=(.*)=(lower|higher|zero)", word)
        return not (counter and names) or counter[1] in reported

    return list(filter(applies, words))


def narrowed(command: Sequence[str], names: Sequence[str]) -> list[str]:
    """Adds filters for the named cases, or for their families if there are many cases."""
    words, names = list(command), list(dict.fromkeys(names))
    families = list(dict.fromkeys(name.partition("/")[0] for name in names))
    unfiltered = [word for word in words if not word.startswith("--filter=")]
    if 0 < len(names) <= MAX_NAMES:
        return [*unfiltered, *_filters(names, "$")]
    if len(families) <= MAX_NAMES and words == unfiltered:
        return [*words, *_filters(families, "(/|$)")]
    return words


def _filters(names: Sequence[str], end: str) -> list[str]:
    patterns: list[str] = []
    for name in map(re.escape, names):
        if patterns and len(patterns[-1] + name) < _MAX_FILTER:
            patterns[-1] += f"|{name}"
        else:
            patterns.append(name)
    return [word for pattern in patterns for word in ("--filter", f"^({pattern}){end}")]


def _can_duel(side: Side) -> bool:
    """A duel runs only Google Benchmark programs."""
    names = (name for run in side.results for name in run.cases)
    has_python = is_built_in(side.context) and any(map(is_python_case, names))
    return not (side.context.measured_with or has_python)


def _needs_two_setups(base: Side, new: Side) -> bool:
    """Whether the driver or the machine is what changed. A duel has only one of each."""
    old, now = base.context, new.context
    if old.backend == now.backend and base.driver != new.driver:
        return True
    other_device = old.device == now.device and old.device_name != now.device_name
    other_host = (old.host_name, old.cpu_model) != (now.host_name, now.cpu_model)
    return old.commit == now.commit and (other_device or other_host)


def _measure(context: Context, names: Sequence[str], folder: str) -> str:
    only = names[0] if len(set(names)) == 1 else ""
    if other_tool := rerun.command(context, f"{folder}/$i.json", only):
        return f"mkdir -p {folder} && for i in 1 2 3 4 5; do {other_tool}; done"
    settings = [
        f"{k}={context.text(k)}" for k in _VARIABLES if context.text(k) not in ("", "unset")
    ]
    words = ["env"] * bool(settings) + [*settings, "streamgauge", "run"]
    if is_built_in(context):
        words += ["--no-check"] + ["--python"] * any(map(is_python_case, names))
    else:
        words += ["--bench", shlex.quote(_program(context) or "PROGRAM")]
    return shlex.join([*narrowed([*words, *_device_flags(context)], names), "--output", folder])


def _program(context: Context) -> str:
    """Our harness records only the name of a program, which is then run from its own folder."""
    name = context.executable
    return name if "/" in name or name in ("", BUILT_IN_PROGRAM) else f"./{name}"


def _device_flags(context: Context) -> list[str]:
    """A result does not record the file of its plugin, so that is a placeholder."""
    is_plugin = is_built_in(context) and context.backend not in _BUNDLED_BACKENDS
    flags = ["--plugin=PLUGIN_FILE"] * is_plugin + [f"--device={context.device}"]
    return flags if context.device else []
