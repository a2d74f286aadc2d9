"""A repository's first-parent history. Nothing here writes to the repository."""

import re
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import git

# Leaves out the user and password, which a CI job's remote may hold and a page must not.
_REMOTE = re.compile(
    r"(?:https?://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|ssh://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|[\w.-]+@(?P<scp>[\w.-]+):/?)"
    r"(?P<path>[\w./~-]+?)(?:\.git)?/?"
)


@dataclass(frozen=True, slots=True)
class Ancestry:
    tip: str  # as the user named it
    subjects: dict[str, str]  # by commit, oldest first
    is_shallow: bool = False
    commit_url: str = ""  # with {commit} in it


def first_parents(repo: Path, tip: str = "HEAD") -> Ancestry:
    flags = ("--first-parent", "--reverse", "--no-show-signature", "--format=%H %s")
    try:
        log = git(repo, "log", *flags, "--end-of-options", tip, "--")
    except StreamgaugeError as error:
        raise StreamgaugeError(
            f"cannot read the history of {tip}: {error}; check --repo and --branch"
        ) from None
    lines = (line.partition(" ") for line in log.split("\n") if line)
    return Ancestry(
        tip,
        {commit: subject for commit, _, subject in lines},
        git(repo, "rev-parse", "--is-shallow-repository", check=False) == "true",
        commit_url(git(repo, "config", "remote.origin.url", check=False)),
    )


def commit_url(remote: str) -> str:
    """Where GitHub, GitLab, Gitea and their like show a commit; empty for a local remote."""
    found = _REMOTE.fullmatch(remote)
    if not found:
        return ""
    host = found["web"] or found["ssh"] or found["scp"]
    scheme = "http" if remote.startswith("http:") else "https"
    return f"{scheme}://{host}/{found['path']}/commit/{{commit}}"
