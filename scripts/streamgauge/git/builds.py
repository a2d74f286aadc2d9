"""Checks out commits into temporary folders and builds them there."""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import checkout_prefix
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository


@dataclass(frozen=True, slots=True)
class Recipe:
    """How to build a commit and start its benchmark. Both commands run in the checkout's root."""

    build: str  # A shell command.
    bench: tuple[str, ...]
    timeout: float  # Seconds that the build may take.


class Builds:
    """Every build is a clean one, because a stale object file could blame the wrong commit."""

    def __init__(
        self, repository: Repository, recipe: Recipe, root: Path, log: Callable[[str], None]
    ) -> None:
        self.recipe = recipe
        self._repository, self._root, self._log = repository, root, log
        self._errors: dict[Commit, str | None] = {}  # None for a build that succeeded.

    def folder(self, commit: Commit) -> Path:
        # All paths have the same length. Otherwise the two sides of a duel would have their strings
        # and stacks at different addresses, which can change their times.
        return self._root / commit.sha

    def command(self, commit: Commit) -> list[str]:
        """Returns the benchmark's command. Builds on first use, or raises StreamgaugeError."""
        if commit not in self._errors:
            self._log(f"building {commit}")
            self._repository.check_out(commit, self.folder(commit))
            self._errors[commit] = self._build(self.folder(commit))
        if error := self._errors[commit]:
            raise StreamgaugeError(f"{commit.sha[:10]} does not build: {error}")
        return [*checkout_prefix(self.folder(commit)), *self.recipe.bench]

    def discard(self, commit: Commit) -> None:
        self._errors.pop(commit, None)
        shutil.rmtree(self.folder(commit), ignore_errors=True)

    @contextlib.contextmanager
    def errors_by_commit(self, *commits: Commit) -> Iterator[None]:
        """Rewrites error messages to name the commits instead of their temporary folders."""
        try:
            yield
        except StreamgaugeError as error:
            message = str(error)
            for commit in commits:
                prefix = shlex.join(checkout_prefix(self.folder(commit)))
                message = message.replace(prefix, f"at {commit.sha[:10]},")
            raise StreamgaugeError(message) from None

    def _build(self, folder: Path) -> str | None:
        """Returns the reason if the build fails."""
        # Only the outer shell gets the output pipe. A daemon that the build starts would otherwise
        # keep the pipe open, and the build would never seem to finish.
        shell = ["sh", "-c", 'sh -c "$0" >&2; exit', self.recipe.build]
        try:
            _, exited = capture([*checkout_prefix(folder), *shell], self.recipe.timeout)
        except StreamgaugeError:
            return f"not finished after {self.recipe.timeout:g} s; raise --build-timeout"
        if not exited.status:
            return None
        # A build tool's last line only says that it stopped. The first error gives the cause.
        cause = re.search(r"^.*\b(?:error(?:\[\w+\])?:|CMake Error.*\n).*", exited.stderr, re.M)
        message = " ".join(cause[0].split()) if cause else exited.last_line
        return message.replace(f"{folder}{os.sep}", "")[:500] or f"exit status {exited.status}"


@contextlib.contextmanager
def temporary_builds(
    repository: Repository, recipe: Recipe, log: Callable[[str], None]
) -> Iterator[Builds]:
    with tempfile.TemporaryDirectory(prefix="streamgauge-", ignore_cleanup_errors=True) as root:
        yield Builds(repository, recipe, Path(root).resolve(), log)
