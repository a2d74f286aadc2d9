"""Turns the build options into commands, and runs a duel between two commits."""

import contextlib
import math
import os
import re
import shlex
import string
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from streamgauge.child import split_command
from streamgauge.errors import StreamgaugeError
from streamgauge.git.build_cache import BuildCache
from streamgauge.git.builds import Builds, Recipe
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.measure.binaries import BENCH, CHECK
from streamgauge.measure.device_choice import reject_empty_device
from streamgauge.measure.duel import DuelOptions, duel
from streamgauge.measure.machine import toolchain
from streamgauge.results.duel import Duel

BUILD_TIMEOUT = 3600.0  # seconds
DEFAULT_CACHE_GB = 10
DEFAULT_BENCH, DEFAULT_CHECKER = f"build/bin/{BENCH}", f"build/bin/{CHECK}"


@dataclass(frozen=True, slots=True)
class BuildOptions:
    """`build` and `bench` default to the commands for streamgauge's own repository."""

    repo: Path
    build: str | None
    bench: str | None
    device: str | None
    plugin_flags: Sequence[str]
    timeout: float
    check: bool = False  # Also build streamgauge-check.


@contextlib.contextmanager
def open_builds(
    repository: Repository, newest: Commit, options: BuildOptions, log: Callable[[str], None]
) -> Iterator[Builds]:
    build, bench, device = options.build, options.bench, options.device
    if None in (build, bench) and not _is_streamgauge(repository, newest):
        raise StreamgaugeError(
            f"{repository.root} is not streamgauge's repository; give both --build and --bench"
        )
    reject_empty_device([device])
    in_working_tree = re.compile(re.escape(str(repository.root)) + r"(?![\w.-])").search
    expanded = _expand(build or "")
    for flag, command in (("--build", expanded), ("--bench", bench or "")):
        if in_working_tree(command):
            log(f"warning: {flag} refers to your working tree, which is the same for every commit")
    # The working tree may have been edited since an earlier build, so such a build is not kept.
    cache = None if in_working_tree(expanded) else _persistent_cache(log)
    build = default_build(device, checker=options.check) if build is None else build
    recipe = Recipe(
        build,
        (
            *split_command(DEFAULT_BENCH if bench is None else bench),
            *([f"--device={device}"] if device else []),
            *options.plugin_flags,
        ),
        options.timeout,
        toolchain(build),
    )
    with contextlib.ExitStack() as stack:
        if cache is None:
            folder = tempfile.TemporaryDirectory(prefix="streamgauge-", ignore_cleanup_errors=True)
            cache = BuildCache(Path(stack.enter_context(folder)), limit_bytes=0)
        stack.callback(cache.close)
        yield Builds(repository, recipe, cache, log)


def _expand(command: str) -> str:
    """Expands ~ and variables. $PWD is the checkout during a build, and $PATH only finds tools."""
    variables = {name: value for name, value in os.environ.items() if name not in ("PATH", "PWD")}
    return string.Template(command.replace("~/", "$HOME/")).safe_substitute(variables)


def _persistent_cache(log: Callable[[str], None]) -> BuildCache | None:
    """Returns None if the cache is turned off or cannot be written."""
    limit = os.environ.get("STREAMGAUGE_CACHE_GB") or str(DEFAULT_CACHE_GB)
    try:
        gigabytes = float(limit)
    except ValueError:
        gigabytes = math.nan
    if not gigabytes >= 0:
        raise StreamgaugeError(
            f"STREAMGAUGE_CACHE_GB={limit} is not a size; give a number of gigabytes, or 0"
        )
    if not gigabytes:
        return None
    try:
        root = os.environ.get("STREAMGAUGE_CACHE") or Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "streamgauge"
        )
        return BuildCache(Path(root, "builds"), gigabytes * 1e9)
    except (OSError, RuntimeError) as error:  # RuntimeError means that there is no home folder.
        log(f"warning: builds are not cached: {error}; set STREAMGAUGE_CACHE to a writable folder")
        return None


def _is_streamgauge(repository: Repository, commit: Commit) -> bool:
    return "project(streamgauge " in repository.read_file(commit, "CMakeLists.txt")


def default_build(device: str | None, *, checker: bool = False) -> str:
    """The Release build of scripts/setup, reduced to what the measurement needs."""
    backend = (device or "").partition(":")[0]
    cuda = {"cuda": "ON", "host": "OFF", "immediate": "OFF"}.get(backend, "AUTO")
    # If the system lacks CMake or Ninja, scripts/setup installs them in Python's own folder.
    return (
        f'PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"; '
        f"cmake --preset release -DSTREAMGAUGE_TESTS=OFF -DSTREAMGAUGE_CUDA={cuda} && "
        f'cmake --build build --parallel "$(nproc)" --target {BENCH}' + checker * f" {CHECK}"
    )


def duel_revisions(
    base: str, new: str, build: BuildOptions, options: DuelOptions, log: Callable[[str], None]
) -> Duel:
    """The work of `streamgauge duel --commits`."""
    repository = Repository(build.repo)
    base_commit, new_commit = repository.commit(base), repository.commit(new)
    with open_builds(repository, new_commit, build, log) as builds:
        return duel_commits(builds, base_commit, new_commit, options, log)


def duel_commits(
    builds: Builds,
    base: Commit,
    new: Commit,
    options: DuelOptions,
    log: Callable[[str], None] = lambda _: None,
) -> Duel:
    commands = builds.command(base), builds.command(new)
    with builds.errors_by_commit(base, new):
        measured = duel(*commands, options, log)
    return replace(
        measured,
        base=replace(measured.base, source=str(base)),
        new=replace(measured.new, source=str(new)),
    )
