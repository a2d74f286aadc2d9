"""The work of `streamgauge backfill`: adds one result file per commit to a history folder.

The files are its only state, so running it again resumes an interrupted backfill.
"""

import contextlib
import datetime
import errno
import hashlib
import os
import random
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.builds import Builds, Recipe
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.measure import history_folder
from streamgauge.measure.commits import DEFAULT_CHECKER, BuildOptions, open_builds
from streamgauge.measure.interleaved import Interleaved, RoundLimits
from streamgauge.measure.machine import hardware
from streamgauge.measure.recording import Recording, open_recording
from streamgauge.measure.windows import references, windows
from streamgauge.results import write
from streamgauge.results.read import parse

_PROGRESS_SECONDS = 10
_TEMPORARY_BYTES = 2**18  # A benchmark's output fits if this much does.


@dataclass(frozen=True, slots=True)
class BackfillOptions:
    build: BuildOptions
    rounds: RoundLimits
    quick: bool  # Take short samples.
    pattern: str
    every: int  # Measure only every Nth commit, counted from the newest.
    again: bool  # Also measure the commits that already have a result.
    window: int  # The most new commits that are measured together.
    history: Path | None  # Another folder whose commits can serve as references.


@dataclass(frozen=True, slots=True)
class BackfillSummary:
    total: int
    measured: int
    existing: int
    skipped: Sequence[Commit]  # They did not build or run. The oldest is first.


def fill_history(
    revisions: str, folder: Path, options: BackfillOptions, log: Callable[[str], None]
) -> BackfillSummary:
    repository = Repository(options.build.repo)
    commits = repository.commits_in(revisions)[:: -options.every][::-1]
    line = _first_parents(repository, commits[-1])
    saved: set[Commit] = set()
    with open_builds(repository, commits[-1], options.build, log) as builds:
        write.prepare_folder(folder)
        tag = _work_tag(builds.recipe, options.pattern)
        paths = {commit: history_folder.result_path(folder, commit, tag) for commit in commits}
        wanted = [c for c in commits if options.again or not history_folder.has_result(paths[c])]
        began, plan = time.monotonic(), windows(wanted, options.window)
        for done, members in enumerate(plan, 1):
            measured = history_folder.MeasuredCommits(filter(None, (folder, options.history)))
            with contextlib.closing(_Window(builds, options, log)) as window:
                window.add_commits(members)
                window.add_references(line, measured, tag)
                results, repeats = window.measure()
            # The references go first, so that no result is ever stored without them.
            files = [(history_folder.reference_path(folder, c, window.id), b) for c, b in repeats]
            history_folder.save([*files, *((paths[c], content) for c, content in results)], log)
            saved.update(commit for commit, _ in results)
            if left := round((time.monotonic() - began) / done * (len(plan) - done)):
                log(
                    f"window {done} of {len(plan)} is done; {datetime.timedelta(seconds=left)} left"
                )
    if len(wanted) == len(commits) and not saved:
        raise StreamgaugeError("no commit could be measured; check --build, --bench and --filter")
    skipped = [commit for commit in wanted if commit not in saved]
    return BackfillSummary(len(commits), len(saved), len(commits) - len(wanted), skipped)


class _Window:
    """Builds some commits, and then measures them in shared rounds."""

    def __init__(
        self, builds: Builds, options: BackfillOptions, log: Callable[[str], None]
    ) -> None:
        self.id = secrets.token_hex(5)
        self._builds, self._options, self._log = builds, options, log
        self._tried: list[Commit] = []
        self._new: dict[Recording, Commit] = {}
        self._references: dict[Recording, Commit] = {}

    def add_commits(self, commits: Sequence[Commit]) -> None:
        for commit in commits:
            with self._skipping("skipped", commit):
                self._new[self._open(commit, check=self._options.build.check)] = commit

    def add_references(
        self, line: Mapping[Commit, int], measured: history_folder.MeasuredCommits, tag: str
    ) -> None:
        if not self._new:
            return
        newest = max(self._new.values(), key=line.__getitem__)
        known = [commit for commit in line if commit in measured and commit not in self._tried]
        known.sort(key=lambda commit: abs(line[commit] - line[newest]))
        if not known:
            return
        rng = random.Random(newest.sha)
        self._add_references(known, measured.is_paired(known[0]), rng)
        # The results nearby may be for another device or other cases, and then connect nothing.
        if not measured.has_tag(known[0], tag):
            alike = [c for c in known if measured.has_tag(c, tag) and c not in self._tried]
            self._add_references(alike, True, rng)
        if not self._references:
            self._log("warning: no measured commit could be run, so nothing is paired with them")

    def measure(self) -> tuple[list[tuple[Commit, bytes]], list[tuple[Commit, bytes]]]:
        """Returns the content of a complete file for each new commit, and for each reference."""
        commits = self._new | self._references

        def report(recording: Recording, case: str, error: str) -> None:
            _require_temporary_space()
            self._log(f"at {commits[recording].sha[:10]}, {case} failed: {error}")

        if commits:
            with_references = ", ".join(commit.sha[:10] for commit in self._references.values())
            new = f"{len(self._new)} commits" if len(self._new) > 1 else str(*self._new.values())
            self._log(" together with ".join(filter(None, (f"measuring {new}", with_references))))
        interleaved, reported = Interleaved(list(commits), report), time.monotonic()
        for done, expected in interleaved.rounds(self._options.rounds):
            if time.monotonic() - reported > _PROGRESS_SECONDS:
                self._log(f"round {done} of about {expected}")
                reported = time.monotonic()

        shared = {"paired_window": self.id} if len(commits) > 1 else {}
        results = [*self._files(self._new, interleaved, shared, "skipped")]
        shared["paired_reference"] = "true"
        repeats = self._files(self._references, interleaved, shared, "not used as a reference")
        return results, [*repeats] if results else []

    def close(self) -> None:
        self._builds.release(*self._tried)

    def _add_references(self, known: Sequence[Commit], is_paired: bool, rng: random.Random) -> None:
        wanted, candidates = references(known, nearest_is_paired=is_paired, rng=rng)
        wanted += len(self._references)
        for commit in candidates:
            if len(self._references) < wanted:
                with self._skipping("not used as a reference", commit):
                    self._references[self._open(commit, check=False)] = commit

    def _open(self, commit: Commit, *, check: bool) -> Recording:
        self._tried.append(commit)
        command, options = self._builds.command(commit), self._options
        checker = [str(self._builds.folder(commit) / DEFAULT_CHECKER), *options.build.plugin_flags]
        recording = open_recording(
            command, options.pattern, quick=options.quick, checker=checker if check else ()
        )
        _require_temporary_space()
        return recording

    def _files(
        self,
        commits: Mapping[Recording, Commit],
        interleaved: Interleaved,
        context: Mapping[str, str],
        consequence: str,
    ) -> Iterator[tuple[Commit, bytes]]:
        for recording, commit in commits.items():
            with self._skipping(consequence, commit):
                if recording in interleaved.failures:
                    raise interleaved.failures[recording]
                own = {"commit": commit.sha, "commit_date": commit.date}
                content = recording.encode({**own, **context})
                # The machine is the likelier cause, so the next backfill must try again.
                if errors := history_folder.only_failures(parse(content.decode(), commit.sha)):
                    raise StreamgaugeError(f"every case fails at {commit.sha[:10]}: {errors[0]}")
                yield commit, content

    @contextlib.contextmanager
    def _skipping(self, consequence: str, commit: Commit) -> Iterator[None]:
        try:
            with self._builds.errors_by_commit(commit):
                yield
        except StreamgaugeError as error:
            _require_temporary_space()
            self._log(f"{consequence}: {error}")


def _require_temporary_space() -> None:
    """A full temporary folder makes programs fail. That must not be recorded against a commit."""
    # Python itself avoids a $TMPDIR that is completely full, but other programs do not.
    for folder in {tempfile.gettempdir(), os.environ.get("TMPDIR") or tempfile.gettempdir()}:
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(bytes(_TEMPORARY_BYTES))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise StreamgaugeError(
                    f"cannot write to {folder}: {error.strerror}; "
                    "free some space or set TMPDIR, and repeat the command to resume"
                ) from None


def _first_parents(repository: Repository, newest: Commit) -> dict[Commit, int]:
    """Numbers the commits up to `newest`, and those after it if it is on the current branch."""
    line: list[Commit] = []
    with contextlib.suppress(StreamgaugeError):
        line = repository.commits_in("HEAD")
    line = line if newest in line else repository.commits_in(newest.sha)
    return {commit: position for position, commit in enumerate(line)}


def _work_tag(recipe: Recipe, pattern: str) -> str:
    """A result is reused only if it has the same commands, filter, CPU model and GPU models."""
    work = (recipe.build, recipe.bench, pattern, hardware())
    return hashlib.sha256(repr(work).encode()).hexdigest()[:6]
