"""Reads commits from the user's Git repository, and never modifies it."""

import os
import shutil
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import git
from streamgauge.git.commit import Commit


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            git_dir = git(folder, "rev-parse", "--git-common-dir", is_path=True)
        except StreamgaugeError as error:
            raise StreamgaugeError(f"{error}; name the repository with --repo") from None
        self._git_dir = str((folder / git_dir).resolve())
        top = git(folder, "rev-parse", "--show-toplevel", check=False, is_path=True)
        self.root = Path(top or self._git_dir)

    def commit(self, revision: str) -> Commit:
        resolve = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        # This takes two steps, because `:/text` would treat ^{commit} as part of its text.
        found = self._query(*resolve, revision)
        if not (sha := found and self._query(*resolve, f"{found}^{{commit}}")):
            raise StreamgaugeError(f"{revision!r} is not a commit in {self.root}; fetch it first")
        if sha.startswith("^"):
            raise StreamgaugeError(f"{revision!r} excludes a commit; remove the leading ^")
        return self._log("-1", sha)[0]

    def commits_in(self, revisions: str) -> list[Commit]:
        """Returns the first-parent commits of `A..B`, or of all history up to `B`, oldest first."""
        if "..." in revisions:
            raise StreamgaugeError(f"{revisions} has three dots; give a range such as v1.0..main")
        start, dots, end = revisions.rpartition("..")
        bounds = [f"^{self.commit(start or 'HEAD').sha}"] if dots else []
        tip = self.commit((end or "HEAD") if dots else end)
        if commits := self._log("--first-parent", "--reverse", tip.sha, *bounds):
            return commits
        raise StreamgaugeError(f"{revisions} contains no commit; put the older revision first")

    def path(self, old: Commit, new: Commit) -> list[Commit]:
        """Returns the commits from `old` to `new`, inclusive. Prefers first parents at merges."""
        known = {c.sha: c for c in self._log("--ancestry-path", new.sha, f"^{old.sha}")}
        if not known:
            raise StreamgaugeError(
                f"{old.sha[:10]} is not an ancestor of {new.sha[:10]}; put the older commit first, "
                "or start from their `git merge-base`"
            )
        known[old.sha] = old
        path = [new]
        while path[-1] != old:
            path.append(next(known[sha] for sha in path[-1].parents if sha in known))
        return path[::-1]

    def merged_branch(self, before: Commit, merge: Commit) -> list[Commit]:
        """Returns the path of the merged branch from its fork point, or [] unless there is one."""
        tips = [sha for sha in merge.parents if sha != before.sha]
        fork = self._query("merge-base", before.sha, *tips) if len(tips) == 1 else ""
        if not fork or fork == tips[0]:
            return []
        return self.path(self.commit(fork), self.commit(tips[0]))

    def read_file(self, commit: Commit, file: str) -> str:
        """Returns the file's content at that commit, or "" if it did not exist."""
        return self._query("cat-file", "blob", f"{commit.sha}:{file}")

    def check_out(self, commit: Commit, folder: Path) -> None:
        """Checks out `commit` in `folder`, as a clone that shares this repository's objects.

        Unlike `git worktree`, this leaves no stale entry in the repository if we are killed.
        """
        if self._query("config", "--get-regexp", r"^remote\..*\.promisor$"):
            # A diff against the empty tree makes a partial clone download the commit's files.
            empty_tree = self._query("hash-object", "-t", "tree", os.devnull)
            self._query("diff", "--shortstat", empty_tree, commit.sha)
        hash_flag = f"--object-format={git(self.root, 'rev-parse', '--show-object-format')}"
        git(folder.parent, "init", "--quiet", "--template=", hash_flag, folder.name)
        objects = f"{self._git_dir}/objects\n"
        (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        if (shallow := Path(self._git_dir, "shallow")).exists():
            shutil.copy(shallow, folder / ".git")
        # Builds need the tags for `git describe`, and the origin for relative submodule URLs.
        tags = self._query("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        if tags:
            (folder / ".git/packed-refs").write_text(f"{tags}\n")
        git(folder, "config", "remote.origin.url", self._origin())
        git(folder, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", commit.sha, "--")

    def _origin(self) -> str:
        """The URL or the absolute path from which Git resolves relative submodule URLs."""
        url = self._query("ls-remote", "--get-url")
        is_path = ":" not in url.partition("/")[0] and not url.startswith("~")
        return os.path.normpath(self.root / url) if is_path else url

    def _log(self, *arguments: str) -> list[Commit]:
        layout = "--format=%H%x00%P%x00%cI%x00%s"
        lines = git(self.root, "rev-list", layout, *arguments, "--").split("\n")
        records = (line.split("\0") for line in lines if "\0" in line)
        return [
            Commit(sha, tuple(parents.split()), date, subject)
            for sha, parents, date, subject in records
        ]

    def _query(self, *arguments: str) -> str:
        """Returns "" if Git fails."""
        return git(self.root, *arguments, check=False)
