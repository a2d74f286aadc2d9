"""The work of `streamgauge backfill`: adds one result file per commit to a history folder.

The files are its only state, so running it again resumes an interrupted backfill.
"""

import contextlib
import datetime
import hashlib
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.builds import Builds, Recipe
from streamgauge.git.commit import Commit
from streamgauge.git.repository import Repository
from streamgauge.measure.commits import DEFAULT_CHECKER, BuildOptions, open_builds
from streamgauge.measure.machine import hardware
from streamgauge.measure.one_shot_run import run_one_shot
from streamgauge.measure.run import Run, require_cases
from streamgauge.measure.run_schedule import RunSchedule
from streamgauge.measure.served import can_serve
from streamgauge.results import write
from streamgauge.results.read import load


@dataclass(frozen=True, slots=True)
class BackfillOptions:
    build: BuildOptions
    schedule: RunSchedule
    pattern: str
    every: int  # Measure only every Nth commit, counted from the newest.
    again: bool  # Also measure the commits that already have a result.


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
    failed = set()
    with open_builds(repository, commits[-1], options.build, log) as builds:
        write.prepare_folder(folder)
        tag = _work_tag(builds.recipe, options.pattern)
        paths = {commit: folder / f"{commit.sha[:12]}-{tag}.json" for commit in commits}
        wanted = [c for c in scattered(commits) if options.again or not _has_result(paths[c])]
        began = time.monotonic()
        for done, commit in enumerate(wanted, 1):
            try:
                content = _measure_commit(builds, commit, options, log)
            except StreamgaugeError as error:
                failed.add(commit)
                outcome = f"skipped: {error}"
            else:
                outcome = f"saved {_save(paths[commit], content, log)}"
            left = round((time.monotonic() - began) / done * (len(wanted) - done))
            log(f"[{done}/{len(wanted)}, {datetime.timedelta(seconds=left)} left] {outcome}")
    if len(failed) == len(commits):
        raise StreamgaugeError("no commit could be measured; check --build, --bench and --filter")
    return BackfillSummary(
        total=len(commits),
        measured=len(wanted) - len(failed),
        existing=len(commits) - len(wanted),
        skipped=[commit for commit in commits if commit in failed],
    )


def scattered(commits: Sequence[Commit]) -> Iterator[Commit]:
    """Yields the newest commit first, and then keeps halving the gaps.

    In chronological order, an hour in which the machine is slow would look like a step between two
    commits. In this order it causes isolated spikes, and an interrupted backfill spans the range.
    """
    bits = len(commits).bit_length()
    for age in sorted(range(len(commits)), key=lambda age: f"{age:0{bits}b}"[::-1]):
        yield commits[-1 - age]


def _measure_commit(
    builds: Builds, commit: Commit, options: BackfillOptions, log: Callable[[str], None]
) -> bytes:
    """Returns the content of a complete result file, or raises StreamgaugeError."""
    context = {"commit": commit.sha, "commit_date": commit.date}
    try:
        command = builds.command(commit)
        log(f"measuring {commit}")
        with builds.errors_by_commit(commit):
            if not can_serve(command):
                context |= {"dirty": "false"}
                return run_one_shot(command, options.schedule, options.pattern, context)
            run = Run(
                None, options.schedule, programs=[command], pattern=options.pattern, context=context
            )
            require_cases([run], options.pattern)
            if options.build.check:
                checker = builds.folder(commit) / DEFAULT_CHECKER
                run.check([str(checker), *options.build.plugin_flags])
            return _complete(run, log)
    finally:
        builds.release(commit)


def _complete(run: Run, log: Callable[[str], None]) -> bytes:
    """Measures into a temporary folder, so that the history never holds a partial result."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(run.measure(Path(folder))) as steps,
    ):
        for step in steps:
            if step.reply.error is not None:
                log(f"{step.case} failed: {step.reply.error}")
        assert run.file.path
        if reason := load(run.file.path).context.incomplete:
            raise StreamgaugeError(reason)
        return run.file.path.read_bytes()


def _save(path: Path, content: bytes, log: Callable[[str], None]) -> Path:
    try:
        return write.create(path, content)
    except StreamgaugeError:
        if rescued := write.rescue(path.name, content):
            log(f"saved {rescued}")
        raise


def _has_result(path: Path) -> bool:
    """A damaged file does not count. It is kept, and the new result gets a numbered name."""
    for candidate in path.parent.glob(f"{path.stem}*.json"):
        with contextlib.suppress(StreamgaugeError):
            if not load(candidate).warnings:
                return True
    return False


def _work_tag(recipe: Recipe, pattern: str) -> str:
    """A result is reused only if it has the same commands, filter, CPU model and GPU models."""
    work = (recipe.build, recipe.bench, pattern, hardware())
    return hashlib.sha256(repr(work).encode()).hexdigest()[:6]
