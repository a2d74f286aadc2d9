"""Checks out commits from real Git repositories."""

import re
import subprocess

import pytest
from built import ROOT
from scratch_repository import Scratch

from streamgauge.git.command import checkout_prefix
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


@pytest.mark.parametrize(("own", "default"), [("sha1", "sha256"), ("sha256", "sha1")])
def test_a_checkout_does_not_follow_the_users_defaults(tmp_path, monkeypatch, own, default):
    monkeypatch.setenv("GIT_DEFAULT_HASH", own)
    repo = Scratch(tmp_path / "repo")
    commit = repo.commit(1)
    repo.git("tag", "v1")
    monkeypatch.setenv("GIT_DEFAULT_HASH", default)
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    monkeypatch.setenv("GIT_CONFIG", str(tmp_path / "settings"))
    repository = Repository(repo.root)
    repository.check_out(repository.commit("HEAD"), tmp_path / "out")
    assert repo.git("-C", tmp_path / "out", "rev-parse", "HEAD", "v1").split() == [commit] * 2
    assert not (tmp_path / "settings").exists()


@pytest.mark.parametrize("origin", [None, "../project", "{tmp}/project", "file://{tmp}/project"])
def test_the_manuals_recipe_finds_a_relative_submodule_of_a_local_origin(tmp_path, origin):
    Scratch(tmp_path / "library").commit(1, build="the library")
    repo = Scratch(tmp_path / "project")
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../library")
    repo.commit(1)
    if origin:
        repo.git("remote", "add", "origin", origin.format(tmp=tmp_path))
    out = tmp_path / "else/where/out"
    out.parent.mkdir(parents=True)
    repository = Repository(repo.root)
    repository.check_out(repository.commit("HEAD"), out)
    manual = (ROOT / "docs/reference/commits.md").read_text()
    recipe = re.findall(r"`(git [^`]*submodule update[^`]*) &&`", manual)[-1]
    subprocess.run([*checkout_prefix(out), "sh", "-c", recipe], check=True)
    assert (out / "library/build.sh").read_text() == "the library"
