"""Builds are reused while their inputs are the same, and the cache stays within its limit."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from scratch_repository import Scratch

from streamgauge.errors import StreamgaugeError
from streamgauge.git.repository import Repository
from streamgauge.measure.commits import BuildOptions, open_builds

MEGABYTE = "head -c 1000000 /dev/urandom >large"


class Project:
    def __init__(self, folder):
        self.scratch, self.log, self.counter = Scratch(folder / "repo"), [], folder / "counter"
        self.counter.touch()
        shas = [self.scratch.commit(1) for _ in range(4)]
        self.repository = Repository(self.scratch.root)
        self.commits = list(map(self.repository.commit, shas))

    def open(self, build="true"):
        counted = f"echo >>{self.counter}; {build}"
        options = BuildOptions(self.scratch.root, counted, "true", None, (), 60)
        return open_builds(self.repository, self.commits[-1], options, self.log.append)

    def builds(self, number=0, build="true"):
        """Asks for one commit, as a separate command would, and returns whether it was built."""
        before = self.counter.read_text()
        with self.open(build) as builds:
            builds.command(self.commits[number])
        return self.counter.read_text() != before


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_build_is_reused_for_the_same_commit_and_command(project):
    requests = [(0, "true"), (0, "true"), (1, "true"), (0, ":"), (1, "true")]
    assert [project.builds(*each) for each in requests] == [True, False, True, True, False]
    assert project.log[1] == f"using the cached build of {project.commits[0]}"


def test_other_flags_or_an_upgraded_compiler_cause_a_new_build(project, tmp_path, monkeypatch):
    (compiler := tmp_path / "c++").touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    built = [project.builds(0, ": $LEVEL")]
    for name in ("CXXFLAGS", "LEVEL", "UNRELATED"):
        monkeypatch.setenv(name, "-O1")
        built.append(project.builds(0, ": $LEVEL"))
    os.utime(compiler, (0, 0))
    assert [*built, project.builds(0, ": $LEVEL")] == [True, True, True, False, True]


def test_a_failed_build_is_removed_and_tried_again_from_scratch(project, tmp_path, build_cache):
    build = f"test ! -e stale && touch stale && test -e {tmp_path}/fixed"
    with pytest.raises(StreamgaugeError, match="does not build"):
        project.builds(0, build)
    assert [path.name for path in build_cache.iterdir()] == ["lock"]
    (tmp_path / "fixed").touch()
    assert project.builds(0, build)


def test_the_least_recently_used_build_is_removed_first(project, monkeypatch, build_cache):
    monkeypatch.setenv("STREAMGAUGE_CACHE_GB", "0.0025")
    (build_cache / "notes").mkdir(parents=True)
    built = [project.builds(number, MEGABYTE) for number in (0, 1, 0, 2, 0, 1)]
    assert built == [True, True, False, True, False, True]
    assert len(list(build_cache.glob("*/checkout"))) == 2
    assert (build_cache / "notes").exists()


def test_a_build_in_use_survives_another_command(project, monkeypatch, build_cache):
    monkeypatch.setenv("STREAMGAUGE_CACHE_GB", "0.0001")
    with project.open(MEGABYTE) as builds:
        builds.command(project.commits[0])
        assert [project.builds(n, MEGABYTE) for n in (1, 0, 1)] == [True, False, True]
        assert (builds.folder(project.commits[0]) / "large").exists()
    assert not list(build_cache.glob("*/checkout"))


def test_commands_that_need_the_same_commit_at_once_build_it_once(project):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(project.builds, [0] * 4))
    assert project.counter.read_text() == "\n"


@pytest.mark.parametrize("path", ["ROOT", "~/repo", "$HOME/repo", '"${WORKSPACE}"/build.sh'])
def test_a_build_that_reads_the_working_tree_is_not_kept(project, monkeypatch, path):
    root = project.scratch.root
    monkeypatch.setenv("HOME", str(root.parent))
    monkeypatch.setenv("WORKSPACE", str(root))
    build = f"ls {path.replace('ROOT', str(root))}"
    assert [project.builds(0, build) for _ in range(2)] == [True, True]


def test_a_build_that_reads_its_own_folder_is_kept(project, monkeypatch):
    monkeypatch.setenv("PWD", str(project.scratch.root))
    assert [project.builds(0, "ls $PWD") for _ in range(2)] == [True, False]


def test_builds_work_without_a_cache(project, monkeypatch):
    monkeypatch.setenv("STREAMGAUGE_CACHE", str(project.counter))
    assert [project.builds(), project.builds()] == [True, True]
    assert project.log[0].startswith("warning: builds are not cached")
    monkeypatch.setenv("STREAMGAUGE_CACHE_GB", "0")
    project.log.clear()
    assert (project.builds(), len(project.log)) == (True, 1)


@pytest.mark.parametrize("limit", ["10G", "-1", "nan"])
def test_an_invalid_limit_is_rejected(project, monkeypatch, limit):
    monkeypatch.setenv("STREAMGAUGE_CACHE_GB", limit)
    with pytest.raises(StreamgaugeError, match="give a number of gigabytes"):
        project.builds()
