"""Reads a repository's first-parent history, for ordering results by commit."""

import re
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import git

# A CI job's remote URL may contain a user name and password, which must not reach a report.
_REMOTE = re.compile(
    r"(?:https?://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|ssh://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/"
    r"|[\w.-]+@(?P<scp>[\w.-]+):/?)"
    r"(?P<path>[\w./~-]+?)(?:\.git)?/?"
)


@dataclass(frozen=True, slots=True)
class Ancestry:
    tip: str  # The revision as the user wrote it.
    subjects: dict[str, str]  # Each commit's subject by SHA, oldest first.
    is_shallow: bool = False
    commit_url: str = ""  # A pattern that contains {commit}.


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
    """Returns the URL pattern that GitHub, GitLab and Gitea use, or "" for a local remote."""
    found = _REMOTE.fullmatch(remote)
    if not found:
        return ""
    host = found["web"] or found["ssh"] or found["scp"]
    scheme = "http" if remote.startswith("http:") else "https"
    return f"{scheme}://{host}/{found['path']}/commit/{{commit}}"
