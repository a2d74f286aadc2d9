"""A repository's first-parent history. Nothing here writes to the repository."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from streamgauge.errors import StreamgaugeError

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
    log = _git(repo, "log", *flags, "--end-of-options", tip, "--")
    if log.returncode:
        cause = log.stderr.strip().partition("\n")[0].removeprefix("fatal: ")
        raise StreamgaugeError(
            f"cannot read the history of {tip} in {repo}: {cause}; check --repo and --branch"
        )
    lines = (line.partition(" ") for line in log.stdout.split("\n") if line)
    return Ancestry(
        tip,
        {commit: subject for commit, _, subject in lines},
        _git(repo, "rev-parse", "--is-shallow-repository").stdout.strip() == "true",
        commit_url(_git(repo, "config", "remote.origin.url").stdout.strip()),
    )


def commit_url(remote: str) -> str:
    """Where GitHub, GitLab, Gitea and their like show a commit; empty for a local remote."""
    found = _REMOTE.fullmatch(remote)
    if not found:
        return ""
    host = found["web"] or found["ssh"] or found["scp"]
    scheme = "http" if remote.startswith("http:") else "https"
    return f"{scheme}://{host}/{found['path']}/commit/{{commit}}"


def _git(repo: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["git", "-C", str(repo), *arguments]
    try:
        return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise StreamgaugeError("git is not installed; install it, or leave out --repo") from None
