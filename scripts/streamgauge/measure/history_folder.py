"""The names of the files in a history folder, and what they say about the measured commits."""

import contextlib
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.commit import Commit
from streamgauge.results import write
from streamgauge.results.model import Result
from streamgauge.results.read import SUFFIXES, load

_REFERENCES = "references"
_DIGITS = 12
_HASH = re.compile(rf"(?<![0-9a-f])[0-9a-f]{{{_DIGITS}}}")


def result_path(folder: Path, commit: Commit, tag: str) -> Path:
    return folder / f"{commit.sha[:_DIGITS]}-{tag}.json"


def reference_path(folder: Path, commit: Commit, window: str) -> Path:
    return result_path(folder / _REFERENCES, commit, window)


def has_result(path: Path) -> bool:
    """A damaged file does not count. It is kept, and the new result gets a numbered name."""
    results = _readable(path.parent.glob(f"{path.stem}*.json"))
    return any(not (result.warnings or only_failures(result)) for result in results)


def only_failures(result: Result) -> list[str]:
    """Returns the error messages if no case has a sample."""
    if any(case.samples for case in result.cases.values()):
        return []
    return [f"{name}: {error}" for name, case in result.cases.items() for error in case.errors]


class MeasuredCommits:
    """Finds results by the commit hash in their path, which avoids reading a long history."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._paths: dict[str, list[Path]] = {}
        for folder in folders:
            for path in folder.rglob("*"):
                if path.name.endswith(SUFFIXES) and path.parent != folder / _REFERENCES:
                    for prefix in _HASH.findall(str(path.relative_to(folder))):
                        self._paths.setdefault(prefix, []).append(path)

    def __contains__(self, commit: Commit) -> bool:
        return commit.sha[:_DIGITS] in self._paths

    def has_tag(self, commit: Commit, tag: str) -> bool:
        stem = result_path(Path(), commit, tag).stem
        return any(stem in path.name for path in self._paths[commit.sha[:_DIGITS]])

    def is_paired(self, commit: Commit) -> bool:
        return any(each.context.window for each in _readable(self._paths[commit.sha[:_DIGITS]]))


def save(files: Sequence[tuple[Path, bytes]], log: Callable[[str], None]) -> None:
    """Writes the files in order. After a failure, it saves the rest in the temporary folder."""
    for index, (path, content) in enumerate(files):
        try:
            if not path.parent.is_dir():
                write.prepare_folder(path.parent)
            log(f"saved {write.create(path, content)}")
        except StreamgaugeError:
            for unsaved, rest in files[index:]:
                if rescued := write.rescue(unsaved.name, rest):
                    log(f"saved {rescued}")
            raise


def _readable(paths: Iterable[Path]) -> Iterable[Result]:
    for path in paths:
        with contextlib.suppress(StreamgaugeError):
            yield load(path)
