"""Turns --bench and --rules into commands, and finds out what kind of program each one starts."""

import os
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.child import Exit, capture, split_command
from streamgauge.errors import StreamgaugeError
from streamgauge.measure import binaries
from streamgauge.measure.command_line import NO_MATCH, sets_flag
from streamgauge.measure.served import offers_serve

_WARM_UP = "--benchmark_min_warmup_time"


@dataclass(frozen=True, slots=True)
class BenchProgram:
    command: Sequence[str]
    is_plain: bool = False  # It links Google Benchmark, but not streamgauge's harness.
    given: str = ""  # The text of --bench. It is empty for the default program.


def bench_program(given: str | None, timeout: float) -> BenchProgram:
    """Returns streamgauge-bench by default. Raises StreamgaugeError if `given` is no benchmark."""
    if given is None:
        return BenchProgram([binaries.find(binaries.BENCH)])
    command = _command("--bench", given)
    usage, _ = _ask(command, ["--help"], timeout)
    if offers_serve(usage):
        _reject_device("--bench", command)
        return BenchProgram(command, given=given)
    if "--benchmark_list_tests" not in usage:  # The program's own flag parser may have answered.
        flags = ["--benchmark_list_tests=true", "--benchmark_filter=^$"]
        answer, exited = _ask(command, flags, timeout)
        if NO_MATCH not in answer:
            libraries = "Google Benchmark or streamgauge::bench_main"
            raise _wrong_program("--bench", command, exited, libraries)
    # The first iteration may create a CUDA context or load a kernel. Without a warm-up, Google
    # Benchmark reports that iteration if it alone outlasts the short sample.
    if _WARM_UP in usage and not sets_flag(command, _WARM_UP):
        command.append(f"{_WARM_UP}=0.001")
    return BenchProgram(command, is_plain=True, given=given)


def rules_command(given: str | None, timeout: float) -> list[str]:
    """Returns streamgauge-check by default. Raises StreamgaugeError if `given` is no checker."""
    if given is None:
        return [binaries.find(binaries.CHECK)]
    command = _command("--rules", given)
    usage, exited = _ask(command, ["--help"], timeout)
    if "--allow-faults" not in usage:
        raise _wrong_program("--rules", command, exited, "streamgauge::check_main")
    _reject_device("--rules", command)
    return command


def program_name(command: Sequence[str]) -> str:
    """Skips wrappers such as `taskset -c 0`, by taking the last word that is an executable."""
    programs = [word for word in command if "/" in word and shutil.which(word)]
    return Path(programs[-1] if programs else command[0]).name


def _command(flag: str, given: str) -> list[str]:
    """The first word of the result is a path, so that the command can replace this process."""
    if not given.strip():
        raise StreamgaugeError(f"{flag} is empty; give a program and its flags")
    program, *arguments = split_command(given)
    if program in (binaries.BENCH, binaries.CHECK):
        return [binaries.find(program), *arguments]
    if found := shutil.which(program):
        return [found, *arguments]
    if "/" not in program:
        problem = f"is not on PATH; for a file in this folder, write ./{program}"
    elif not os.path.exists(program):  # noqa: PTH110 (Path.exists raises for a very long name.)
        problem = "does not exist; build it, or correct the path"
    elif Path(program).is_dir():
        problem = "is a folder; give the program in it"
    else:
        problem = "is not executable; give the built program, or run `chmod +x` on it"
    raise StreamgaugeError(f"{flag}: {program} {problem}")


def _ask(command: Sequence[str], flags: Sequence[str], timeout: float) -> tuple[str, Exit]:
    output, exited = capture([*command, *flags], timeout, label=shlex.join(command))
    return output + exited.stderr, exited


def _wrong_program(
    flag: str, command: Sequence[str], exited: Exit, library: str
) -> StreamgaugeError:
    label = shlex.join(command)
    if exited.status < 0 or exited.status >= 126:  # It crashed, or a wrapper could not start it.
        return StreamgaugeError(f"{flag}: {label} {exited}")
    outcome = exited if exited.status else "does not know its flags"
    return StreamgaugeError(f"{flag} needs a program that links {library}, but {label} {outcome}")


def _reject_device(flag: str, command: Sequence[str]) -> None:
    if sets_flag(command, "--device"):
        raise StreamgaugeError(
            f"move --device out of the {flag} command, and give it to streamgauge"
        )
