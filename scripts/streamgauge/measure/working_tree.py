"""The commit that a user's program is assumed to be built from, if it does not name one."""

from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import git


def commit_context() -> dict[str, str]:
    """Describes the checkout that contains the current folder. It is empty outside a checkout."""
    try:
        sha, date = git(Path(), "log", "-1", "--no-show-signature", "--format=%H %cI").split()
        changes = git(Path(), "--no-optional-locks", "status", "--porcelain", "-uno")
    except StreamgaugeError:
        return {}
    return {"commit": sha, "commit_date": date, "dirty": "true" if changes else "false"}
