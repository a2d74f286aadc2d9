"""Fills a history with one result file for each commit. The files are its only state."""

import contextlib
import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.builds import OUR_CHECK, Builds
from streamgauge.git.commit import Commit
from streamgauge.measure import foreign
from streamgauge.measure.pace import Pace
from streamgauge.measure.rivals import serves
from streamgauge.measure.run import Run, require_cases
from streamgauge.results import write
from streamgauge.results.read import load


@dataclass(frozen=True, slots=True)
class Method:
    """How each commit is measured."""

    pace: Pace
    processes: int | None = None
    pattern: str = ""
    check: bool = False
    plugin_flags: Sequence[str] = ()  # for the checker; the recipe has them for the benchmark


class Backfill:
    def __init__(self, builds: Builds, method: Method, folder: Path) -> None:
        self._builds, self._method, self._folder = builds, method, folder
        # Work counts as done only if it was the same work on the same kind of machine.
        work = (builds.recipe.build, builds.recipe.bench, method.pattern, _hardware())
        self._tag = hashlib.sha256(repr(work).encode()).hexdigest()[:6]

    def has(self, commit: Commit) -> bool:
        """Whether a whole file is there. A damaged one stays, and gets a sibling."""
        return any(map(_is_whole, self._folder.glob(f"{self._stem(commit)}*.json")))

    def add(self, commit: Commit) -> Path:
        """Stores all of a commit's samples or none. Raises StreamgaugeError if there are none."""
        try:
            command = self._builds.command(commit)
            self._builds.say(f"measuring {commit}")
            with self._builds.naming(commit):
                content = self._measure(commit, command)
        except StreamgaugeError as error:
            raise UnmeasuredError(str(error)) from None
        finally:
            self._builds.discard(commit)
        wanted = self._folder / f"{self._stem(commit)}.json"
        try:
            return write.create(wanted, content)
        except StreamgaugeError:
            if elsewhere := write.rescue(wanted.name, content):
                self._builds.say(f"saved {elsewhere}")
            raise

    def _stem(self, commit: Commit) -> str:
        return f"{commit.sha[:12]}-{self._tag}"

    def _measure(self, commit: Commit, command: Sequence[str]) -> bytes:
        method = self._method
        facts = {"commit": commit.sha, "commit_date": commit.date}
        if not serves(command):
            facts |= {"dirty": "false", "cpu_model": foreign.cpu_model()}
            return foreign.run(command, method.pace, method.processes, method.pattern, facts)
        run = Run(
            None,
            method.pace,
            programs=[command],
            processes=method.processes,
            pattern=method.pattern,
            facts=facts,
        )
        require_cases([run], method.pattern)
        if method.check:
            run.check([str(self._builds.folder(commit) / OUR_CHECK), *method.plugin_flags])
        with (
            tempfile.TemporaryDirectory() as aside,
            contextlib.closing(run.measure(Path(aside))) as steps,
        ):
            for step in steps:
                if step.error is not None:
                    self._builds.say(f"{step.case} failed: {step.error}")
            assert run.record.path
            if reason := load(run.record.path).context.get("incomplete"):
                raise StreamgaugeError(str(reason))
            return run.record.path.read_bytes()


class UnmeasuredError(StreamgaugeError):
    """One commit does not build or run. The others may."""


def scattered(commits: Sequence[Commit]) -> Iterator[Commit]:
    """The newest first, then ever finer gaps.

    In their own order, an hour in which the machine is slow would pass for a step between two
    commits. This way it gives lone spikes, and a backfill that is cut short spans the whole range.
    """
    bits = len(commits).bit_length()
    for age in sorted(range(len(commits)), key=lambda age: f"{age:0{bits}b}"[::-1]):
        yield commits[-1 - age]


def _is_whole(path: Path) -> bool:
    try:
        return not load(path).warnings
    except StreamgaugeError:
        return False


def _hardware() -> list[str]:
    cards = Path("/proc/driver/nvidia/gpus").glob("*/information")
    models = {m for card in cards for m in re.findall(r"Model:\s*(.*)", card.read_text())}
    return [foreign.cpu_model(), *sorted(models)]
