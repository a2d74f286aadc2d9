"""Commits, each checked out and built from nothing in a temporary folder."""

import contextlib
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository, inside
from streamgauge.measure.binaries import BENCH, CHECK
from streamgauge.results.duel import Duel

BUILD_LIMIT = 3600.0  # seconds
OUR_BENCH, OUR_CHECK = f"build/bin/{BENCH}", f"build/bin/{CHECK}"

Duellist = Callable[[Sequence[str], Sequence[str]], Duel]


@dataclass(frozen=True, slots=True)
class Recipe:
    """Both commands run at the top of a checkout."""

    build: str  # for a shell
    bench: tuple[str, ...]
    limit: float = BUILD_LIMIT


def is_ours(repository: Repository, commit: Commit) -> bool:
    return "project(streamgauge " in repository.text(commit, "CMakeLists.txt")


def our_build(device: str | None, *, checker: bool = False) -> str:
    """The Release build of scripts/setup, without all that the measurement does not need."""
    backend = (device or "").partition(":")[0]
    cuda = {"cuda": "ON", "host": "OFF", "immediate": "OFF"}.get(backend, "AUTO")
    # scripts/setup installs CMake and Ninja beside Python where the system lacks them.
    return (
        f'PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"; '
        f"cmake --preset release -DSTREAMGAUGE_TESTS=OFF -DSTREAMGAUGE_CUDA={cuda} && "
        f'cmake --build build --parallel "$(nproc)" --target {BENCH}' + checker * f" {CHECK}"
    )


class Builds:
    """No build is incremental: one stale object file would pin a slowdown on the wrong commit."""

    def __init__(
        self, repository: Repository, recipe: Recipe, scratch: Path, say: Callable[[str], None]
    ) -> None:
        self.repository, self.recipe, self.say = repository, recipe, say
        self._scratch = scratch
        self._failures: dict[Commit, str | None] = {}  # of all that were tried

    def folder(self, commit: Commit) -> Path:
        # Names of one length, so that no side has its strings or its stack at other addresses.
        return self._scratch / commit.sha

    def command(self, commit: Commit) -> list[str]:
        """The commit's benchmark, built on first use. Raises StreamgaugeError if it cannot be."""
        if commit not in self._failures:
            self.say(f"building {commit}")
            self.repository.check_out(commit, self.folder(commit))
            self._failures[commit] = self._build(self.folder(commit))
        if failure := self._failures[commit]:
            raise StreamgaugeError(f"{commit.sha[:10]} does not build: {failure}")
        return [*inside(self.folder(commit)), *self.recipe.bench]

    def discard(self, commit: Commit) -> None:
        self._failures.pop(commit, None)
        shutil.rmtree(self.folder(commit), ignore_errors=True)

    def duel(self, base: Commit, new: Commit, duellist: Duellist) -> Duel:
        commands = self.command(base), self.command(new)
        with self.naming(base, new):
            duel = duellist(*commands)
        sides = replace(duel.base, source=str(base)), replace(duel.new, source=str(new))
        return replace(duel, base=sides[0], new=sides[1])

    @contextlib.contextmanager
    def naming(self, *commits: Commit) -> Iterator[None]:
        """Makes errors speak of commits, and not of folders that will be gone."""
        try:
            yield
        except StreamgaugeError as error:
            message = str(error)
            for commit in commits:
                prefix = shlex.join(inside(self.folder(commit)))
                message = message.replace(prefix, f"at {commit.sha[:10]},")
            raise StreamgaugeError(message) from None

    def _build(self, folder: Path) -> str | None:
        """Why it failed. Only the outer shell keeps the pipe, which a build's daemon would hold."""
        shell = ["sh", "-c", 'sh -c "$0" >&2; exit', self.recipe.build]
        try:
            _, ending = capture([*inside(folder), *shell], self.recipe.limit)
        except StreamgaugeError:
            return f"not finished after {self.recipe.limit:g} s; raise --build-timeout"
        if not ending.status:
            return None
        # A build tool's last line only says that it stopped. The cause is its first error.
        cause = re.search(r"^.*\b(?:error(?:\[\w+\])?:|CMake Error.*\n).*", ending.stderr, re.M)
        words = " ".join(cause[0].split()) if cause else ending.last_words
        return words.replace(f"{folder}{os.sep}", "")[:500] or f"exit status {ending.status}"


@contextlib.contextmanager
def throwaway(
    repository: Repository, recipe: Recipe, say: Callable[[str], None]
) -> Iterator[Builds]:
    with tempfile.TemporaryDirectory(prefix="streamgauge-", ignore_cleanup_errors=True) as scratch:
        yield Builds(repository, recipe, Path(scratch).resolve(), say)
