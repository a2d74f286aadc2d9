"""Checks out commits from real Git repositories."""

import pytest
from scratch_repository import Scratch

from streamgauge.git.repository import Repository


@pytest.mark.parametrize("kind", ["--depth=2", "--filter=blob:none", "--bare", "worktree"])
def test_every_kind_of_clone_can_be_checked_out(tmp_path, kind):
    repo = Scratch(tmp_path / "a repo")
    repo.commit(1), repo.commit(2, build="the older one")
    repo.git("tag", "--annotate", "--message=", "v1")
    repo.commit(3)
    repo.git("config", "uploadpack.allowFilter", "true")
    if kind == "worktree":
        repo.git("worktree", "add", "--quiet", tmp_path / "clone")
    else:
        repo.git("clone", "--quiet", kind, repo.root.as_uri(), tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.check_out(clone.commit("v1"), tmp_path / "out")
    assert (tmp_path / "out/build.sh").read_text() == "the older one"
    assert repo.git("-C", tmp_path / "out", "describe", "--dirty") == "v1"
