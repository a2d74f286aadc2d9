"""Checks out commits into the build cache and builds them there."""

import contextlib
import hashlib
import os
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from streamgauge.child import capture
from streamgauge.errors import StreamgaugeError
from streamgauge.git.build_cache import KEY_LENGTH, BuildCache
from streamgauge.git.command import checkout_prefix
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository


@dataclass(frozen=True, slots=True)
class Recipe:
    """How to build a commit and start its benchmark. Both commands run in the checkout's root."""

    build: str  # A shell command.
    bench: tuple[str, ...]
    timeout: float  # Seconds that the build may take.
    toolchain: tuple[str, ...] = ()  # Anything else that changes the outcome of the build.


class Builds:
    """Every build is a clean one, because a stale object file could blame the wrong commit."""

    def __init__(
        self, repository: Repository, recipe: Recipe, cache: BuildCache, log: Callable[[str], None]
    ) -> None:
        self.recipe = recipe
        self._repository, self._cache, self._log = repository, cache, log
        self._errors: dict[Commit, str | None] = {}  # None for a build that succeeded.

    def folder(self, commit: Commit) -> Path:
        # All paths have the same length. Otherwise the two sides of a duel would have their strings
        # and stacks at different addresses, which can change their times.
        return self._cache.folder(self._key(commit))

    def command(self, commit: Commit) -> list[str]:
        """Returns the benchmark's command. Builds on first use, or raises StreamgaugeError."""
        if commit not in self._errors:
            try:
                self._provide(commit)
                self._errors[commit] = None
            except StreamgaugeError as failure:
                self._errors[commit] = str(failure)
                self._cache.release(self._key(commit))
        if error := self._errors[commit]:
            raise StreamgaugeError(error)
        return [*checkout_prefix(self.folder(commit)), *self.recipe.bench]

    def release(self, *commits: Commit) -> None:
        """Allows the cache to remove these builds if it needs the space."""
        for commit in commits:
            if self._errors.get(commit) is None:
                self._errors.pop(commit, None)
        self._cache.release(*map(self._key, commits))

    @contextlib.contextmanager
    def errors_by_commit(self, *commits: Commit) -> Iterator[None]:
        """Rewrites error messages to name the commits instead of their folders."""
        try:
            yield
        except StreamgaugeError as error:
            message = str(error)
            for commit in commits:
                prefix = f"{shlex.join(checkout_prefix(self.folder(commit)))} "
                if prefix in message:
                    message = f"at {commit.sha[:10]}, {message.replace(prefix, '')}"
            raise StreamgaugeError(message) from None

    def _key(self, commit: Commit) -> str:
        inputs = repr((commit.sha, self.recipe.build, self.recipe.toolchain))
        return hashlib.sha256(inputs.encode()).hexdigest()[:KEY_LENGTH]

    def _provide(self, commit: Commit) -> None:
        with self._cache.acquire(self._key(commit)) as is_built:
            if is_built:
                self._log(f"using the cached build of {commit}")
                return
            self._log(f"building {commit}")
            self._repository.check_out(commit, self.folder(commit))
            if error := self._build(self.folder(commit)):
                raise StreamgaugeError(f"{commit.sha[:10]} does not build: {error}")

    def _build(self, folder: Path) -> str | None:
        """Returns the reason if the build fails."""
        # Some build tools, such as Ninja, print the compiler's errors to standard output.
        command = [*checkout_prefix(folder), "sh", "-c", 'sh -c "$0" >&2; exit', self.recipe.build]
        try:
            _, exited = capture(command, self.recipe.timeout, discard_output=True)
        except StreamgaugeError:
            return f"not finished after {self.recipe.timeout:g} s; raise --build-timeout"
        if not exited.status:
            return None
        # A build tool's last line only says that it stopped. The first error gives the cause.
        cause = re.search(r"^.*\b(?:error(?:\[\w+\])?:|CMake Error.*\n).*", exited.stderr, re.M)
        message = " ".join(cause[0].split()) if cause else exited.last_line
        return message.replace(f"{folder}{os.sep}", "")[:500] or f"exit status {exited.status}"
