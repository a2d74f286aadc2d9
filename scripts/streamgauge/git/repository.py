"""The user's Git repository, which is only ever read."""

import os
import shutil
from pathlib import Path

from streamgauge.errors import StreamgaugeError
from streamgauge.git.command import REDIRECTS, git
from streamgauge.git.commit import Commit


class Repository:
    def __init__(self, folder: Path) -> None:
        try:
            store = git(folder, "rev-parse", "--git-common-dir", is_path=True)
        except StreamgaugeError as error:
            raise StreamgaugeError(f"{error}; name the repository with --repo") from None
        self._store = str((folder / store).resolve())
        top = git(folder, "rev-parse", "--show-toplevel", check=False, is_path=True)
        self.root = Path(top or self._store)

    def commit(self, revision: str) -> Commit:
        name = ("--verify", "--quiet", "--end-of-options")
        found = self._ask("rev-parse", *name, revision)  # alone, as `:/text` swallows any suffix
        if not (sha := found and self._ask("rev-parse", *name, f"{found}^{{commit}}")):
            raise StreamgaugeError(f"{revision!r} is no commit of {self.root}; fetch it first")
        if sha.startswith("^"):
            raise StreamgaugeError(f"{revision!r} excludes a commit; name one")
        return self._log("-1", sha)[0]

    def span(self, revisions: str) -> list[Commit]:
        """The first-parent commits of `A..B`, or all that lead to `B`; oldest first."""
        if "..." in revisions:
            raise StreamgaugeError(f"{revisions} has two tips; give a range such as v1.0..main")
        start, dots, end = revisions.rpartition("..")
        bounds = [f"^{self.commit(start or 'HEAD').sha}"] if dots else []
        tip = self.commit((end or "HEAD") if dots else end)
        if commits := self._log("--first-parent", "--reverse", tip.sha, *bounds):
            return commits
        raise StreamgaugeError(f"{revisions} holds no commit; put the older one first")

    def path(self, old: Commit, new: Commit) -> list[Commit]:
        """From parent to child, both ends included, by first parents wherever they lead there."""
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

    def merged(self, before: Commit, merge: Commit) -> list[Commit]:
        """The path along the one branch that `merge` added to `before`, from where it forked."""
        tips = [sha for sha in merge.parents if sha != before.sha]
        fork = self._ask("merge-base", before.sha, *tips) if len(tips) == 1 else ""
        if not fork or fork == tips[0]:
            return []
        return self.path(self.commit(fork), self.commit(tips[0]))

    def text(self, commit: Commit, file: str) -> str:
        """What `file` held then; empty if there was none."""
        return self._ask("cat-file", "blob", f"{commit.sha}:{file}")

    def check_out(self, commit: Commit, folder: Path) -> None:
        """Makes `folder` a clone that borrows our objects.

        Unlike `git worktree`, this leaves no record in the repository that a kill could strand.
        """
        if self._ask("config", "--get-regexp", r"^remote\..*\.promisor$"):
            nothing = self._ask("hash-object", "-t", "tree", os.devnull)
            self._ask("diff", "--shortstat", nothing, commit.sha)  # a partial clone gets its files
        git(folder.parent, "init", "--quiet", "--template=", *self._hash_flag(), folder.name)
        objects = f"{self._store}/objects\n"
        (folder / ".git/objects/info/alternates").write_bytes(os.fsencode(objects))
        if (shallow := Path(self._store, "shallow")).exists():
            shutil.copy(shallow, folder / ".git")
        # Builds ask `git describe` for their version, and find submodules relative to the origin.
        tags = self._ask("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        if tags:
            (folder / ".git/packed-refs").write_text(f"{tags}\n")
        origin = self._ask("config", "remote.origin.url") or str(self.root)
        git(folder, "config", "remote.origin.url", origin)
        git(folder, "-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", commit.sha, "--")

    def _hash_flag(self) -> list[str]:
        kind = self._ask("config", "extensions.objectFormat")
        return [f"--object-format={kind}"] if kind else []

    def _log(self, *arguments: str) -> list[Commit]:
        shape = "--format=%H%x00%P%x00%cI%x00%s"
        lines = git(self.root, "rev-list", shape, *arguments, "--").split("\n")
        records = (line.split("\0") for line in lines if "\0" in line)
        return [Commit(sha, tuple(up.split()), date, words) for sha, up, date, words in records]

    def _ask(self, *arguments: str) -> str:
        return git(self.root, *arguments, check=False)


def inside(folder: Path) -> list[str]:
    """The words that make a command run in `folder`, and make Git there see nothing else."""
    unset = [f"--unset={name}" for name in REDIRECTS if name in os.environ]
    return ["env", *unset, f"--chdir={folder}", f"PWD={folder}"]
