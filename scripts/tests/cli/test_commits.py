"""`backfill`, `bisect` and `duel --commits` in real repositories, with synthetic times."""

import errno
import json
import os
import signal
import subprocess
import sys
import tempfile

import pytest
from scratch_repository import Scratch
from staged_binaries import Stage
from typer.testing import CliRunner

from streamgauge.analysis.statistics.reduced import reduce_result
from streamgauge.analysis.track.history import arrange
from streamgauge.cli import app
from streamgauge.git.ancestry import first_parents
from streamgauge.measure import benchmark, commits
from streamgauge.measure.one_shot import OneShotBenchmark
from streamgauge.results import write
from streamgauge.results.folder import load_folder
from streamgauge.results.read import load

BROKEN = "echo 'a.c:1: error: no such thing'; echo 'make: *** stopped'; false"
SHORT_DUEL = ["--pairs=9", "--mode=processes", "--format=json"]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(tmp_path)
    yield Scratch(tmp_path / "a repo")
    assert not list((tmp_path / "tmp").iterdir())


def invoke(repo, command, *arguments):
    return CliRunner().invoke(app, [command, *repo.flags, *arguments], catch_exceptions=False)


def backfill(repo, *arguments):
    return invoke(repo, "backfill", "--output=history", "--processes=2", *arguments)


def stored(repo):
    results = map(load, (repo.root.parent / "history").glob("*.json"))
    return sorted((repo.commits.index(r.context["commit"]), n, r) for n, r in enumerate(results))


def test_bisect_finds_a_commit_inside_a_merge_and_skips_one_that_does_not_build(repo):
    def commit(time, **more):
        return repo.commit({"f(x)+": time, "steady": 1}, kind="cpu", **more)

    good = commit(1)
    repo.git("switch", "--quiet", "--create", "side")
    parent, culprit = commit(1), commit(1.1)
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    merge, broken, bad = repo.git("rev-parse", "HEAD"), commit(1.1, build=BROKEN), commit(1.1)
    done = invoke(repo, "bisect", good, bad, *SHORT_DUEL)
    found = json.loads(done.stdout)
    assert done.exit_code == 0
    assert (found["name"], found["commit"], found["previous_commit"]) == ("f(x)+", culprit, parent)
    assert (found["merges"], found["ratio"]) == ([merge], pytest.approx(1.1))

    good, bad = merge, commit(2)
    done = invoke(repo, "bisect", good, bad, "--filter=^f", *SHORT_DUEL[:2])
    assert done.stdout.splitlines()[:2] == ["This commit made f(x)+ slower.", f"  {bad} Commit 5"]
    assert f"{broken[:10]} does not build: a.c:1: error: no such thing\n" in done.stderr


def test_bisect_reports_a_range_if_the_commits_in_it_cannot_be_measured(repo):
    good, broken = repo.commit(1, kind="cpu"), repo.commit(1, build=BROKEN)
    crashing, bad = repo.commit("crash", kind="cpu"), repo.commit(2, kind="cpu")
    done = invoke(repo, "bisect", good, bad, *SHORT_DUEL)
    found = json.loads(done.stdout)
    assert (done.exit_code, found["commit"], found["verdict"]) == (2, None, "slower")
    assert found["suspects"] == [broken, crashing, bad]


def test_bisect_prints_every_ratio_and_interval_if_nothing_is_slower(repo):
    good = repo.commit({"a": 2, "b": 1, "gone": 1}, kind="cpu")
    bad = repo.commit({"a": 1, "b": 1}, kind="cpu")
    done = invoke(repo, "bisect", good, bad, *SHORT_DUEL[:2])
    assert done.exit_code == 2
    assert done.stdout.splitlines()[1:] == [
        "  b: same, 1.00 µs to 1.00 µs, ratio 1.000 (99% interval 1.000 to 1.000)",
        "  a: faster, 2.00 µs to 1.00 µs, ratio 0.500 (99% interval 0.500 to 0.500)",
        "  gone: missing, removed",
    ]
    assert "measuring 2 cases in 9 pairs" in done.stderr
    done = invoke(repo, "bisect", good, bad, "--filter=a", *SHORT_DUEL)
    found = json.loads(done.stdout)
    assert (done.exit_code, found["outcome"], found["commit"]) == (2, "no regression", None)
    assert [found["cases"][0][key] for key in ("low", "ratio", "high")] == pytest.approx([0.5] * 3)
    assert "no regression from GOOD to BAD in a" in done.stderr.splitlines()[-1]


def test_a_duel_of_commits_neither_uses_nor_changes_the_working_tree(repo, monkeypatch):
    base, new = repo.commit(1), repo.commit(2, build="git add -A; git tag x; cp bench.sh built")
    (repo.root / "bench.sh").write_text("staged")
    repo.git("add", "bench.sh")
    (repo.root / "bench.sh").write_text("edited")
    before = repo.fingerprint()
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))  # Git sets these for a hook.
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    flags = ["--pairs=8", "--format=json", "--fail-on-regression"]
    done = invoke(repo, "duel", "--commits", "HEAD^", "main", *flags)
    document = json.loads(done.stdout)
    assert (done.exit_code, document["rows"][0]["ratio"]) == (1, pytest.approx(2))
    labels = [document[side]["label"] for side in ("base", "new")]
    assert labels == [f"{base[:10]} Commit 0", f"{new[:10]} Commit 1"]
    assert repo.fingerprint() == before


def test_backfill_stores_each_commit_and_resumes(repo):
    for n in range(4):
        repo.commit({"a": n + 1, "b": "crash"}, **({"build": BROKEN} if n == 2 else {}))
    assert backfill(repo, "main", "--every=3").stdout.startswith("2 commits: 2 measured, 0 already")
    done = backfill(repo, "main")
    assert done.exit_code == 0
    assert done.stdout.splitlines() == [
        "4 commits: 1 measured, 2 already there, 1 skipped",
        f"skipped {repo.commits[2][:10]} Commit 2",
        "history",
    ]
    assert [n for n, *_ in stored(repo)] == [0, 1, 3]
    for n, _, result in stored(repo):
        assert [sample.real_ns for sample in result.cases["a"].samples] == [1000 * (n + 1)] * 2
        assert result.cases["b"].errors == ("exited with status 9",)
        assert result.sample_is_process
        assert result.context["commit_date"] == repo.git("show", "-s", "--format=%cI", f"@~{3 - n}")


def test_backfill_reuses_only_an_intact_result_with_the_same_options(repo, tmp_path):
    repo.commit(1), repo.commit(1)
    assert "1 measured" in backfill(repo, "HEAD^..").stdout
    (path,) = (tmp_path / "history").iterdir()
    path.write_bytes(path.read_bytes()[:-20])
    flags = ([], [], ["--again"], ["--filter=a"])
    assert ["1 measured" in backfill(repo, "HEAD^..", *f).stdout for f in flags] == [1, 0, 1, 1]


def test_a_later_commit_on_a_slower_machine_is_not_blamed(repo, tmp_path):
    (speed := tmp_path / "slowdown").write_text("1")
    build = f"""sed 's/"@"/@/' bench.sh >template
    echo 'eval "$(sed "s/@,/$(cat {speed}),/" template)"' >built"""
    for _ in range(7):
        repo.commit({"a": "@", "b": 1}, build=build)
    assert "6 measured" in backfill(repo, "main^", "--window=3", "--filter=a").stdout
    speed.write_text("2")
    done = backfill(repo, "main", "--filter=a")
    assert f"Commit 6 together with {repo.commits[5][:10]}, " in done.stderr

    def newest(*flags):
        arguments = ["track", "history", *repo.flags[:2], "--format=json", *flags]
        return json.loads(CliRunner().invoke(app, arguments).stdout)["newest"]["outcome"]

    assert (newest(), newest("--unpaired")) == ("no regression", "regression")


def test_a_commit_is_paired_with_its_own_series_if_its_neighbors_belong_to_another(repo, tmp_path):
    for _ in range(8):
        repo.commit({"a": 1, "b": 1}, kind="cpu")
    backfill(repo, repo.commits[0], "--filter=a")
    for commit in repo.commits[1:-1]:  # These stand for the results of `run` on another device.
        (tmp_path / "history" / commit).mkdir()
        (tmp_path / "history" / commit / "other.json").write_text('{"benchmarks": []}')
    backfill(repo, "HEAD^..", "--filter=a")
    assert list(tmp_path.glob(f"history/references/{repo.commits[0][:12]}-*.json"))


@pytest.mark.parametrize("saved", range(1, 6))
def test_a_backfill_that_stops_between_two_files_resumes_as_one_history(repo, monkeypatch, saved):
    """The first window saves two results. The second saves two references and two results."""
    for time in (1, 1, 2, 2):
        repo.commit(time, kind="cpu")
    create, remaining = write.create, iter(range(saved))

    def create_until_stopped(*arguments):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return create(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(write, "create", create_until_stopped)
        assert backfill(repo, "main", "--window=2").exit_code == 128 + signal.SIGINT
    monkeypatch.setenv("SCALE", "3")  # The machine is slower when the backfill resumes.
    assert backfill(repo, "main", "--window=2").exit_code == 0
    assert [n for n, *_ in stored(repo)] == [0, 1, 2, 3]
    runs = load_folder(repo.root.parent / "history", reduce_result).results
    (series,), _ = arrange(runs, first_parents(repo.root), None)
    times = [ns for point in series.points for ns in point.times.values()]
    assert [ns / times[0] for ns in times] == pytest.approx([1, 1, 2, 2])


def test_a_commit_in_which_every_case_fails_is_measured_again(repo):
    repo.commit(1), repo.commit("crash")
    assert "1 measured, 0 already there, 1 skipped" in backfill(repo, "main").stdout
    assert "0 measured, 1 already there, 1 skipped" in backfill(repo, "main").stdout
    assert [n for n, *_ in stored(repo)] == [0]


def test_a_temporary_folder_that_fills_up_is_not_recorded_against_a_commit(repo, monkeypatch):
    repo.commit({"a": 1, "b": "crash"})  # This is how a program that cannot write appears.
    measure = OneShotBenchmark.measure

    def refuse(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:

        def measure_on_a_full_disk(*arguments):
            patch.setattr(tempfile, "TemporaryFile", refuse)
            return measure(*arguments)

        patch.setattr(OneShotBenchmark, "measure", measure_on_a_full_disk)
        done = backfill(repo, "main")
    assert (done.exit_code, stored(repo)) == (2, [])
    assert "No space left on device; free some space or set TMPDIR" in done.stderr
    assert "1 measured" in backfill(repo, "main").stdout


def test_streamgauge_commits_use_the_default_build_and_their_own_checker(
    repo, tmp_path, monkeypatch
):
    stage = Stage(tmp_path / "bin", faults={"start": ["refuse", 8]})
    copy = f"mkdir -p build/bin; ln -s {stage.folder}/* build/bin"
    monkeypatch.setattr(commits, "default_build", lambda *_, **__: copy)
    (repo.root / "CMakeLists.txt").write_text("project(streamgauge VERSION 1)")
    repo.git("add", "CMakeLists.txt")
    repo.commit(1), repo.commit(1)
    repo.flags = repo.flags[:2]
    done = backfill(repo, "main", "--device=host:1", "--check", "--processes=3")
    # The driver fails in the last round, for the commit that starts second.
    assert "skipped: the driver is gone" in done.stderr
    ((number, _, result),) = stored(repo)
    assert (number, result.context["device"]) == (1, "host:1")
    assert [check.id for check in result.checks] == ["order.fifo"]
    assert {len(case.samples) for case in result.cases.values()} == {3}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_backfill_keeps_its_results_and_leaves_the_repository_unchanged(
    repo, tmp_path, number
):
    os.mkfifo(gate := tmp_path / "gate")
    repo.commit(1, build=f"cp bench.sh built; test ! -p {gate} || cat {gate}")
    repo.commit(1)
    before = repo.fingerprint()
    (tmp_path / "child tmp").mkdir()
    command = [sys.executable, "-m", "streamgauge", "backfill", "main", "--output=history"]
    with (
        subprocess.Popen(
            [*command, "--processes=1", "--window=1", *repo.flags],
            env=os.environ | {"TMPDIR": str(tmp_path / "child tmp")},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        gate.open("w"),
    ):
        process.send_signal(number)
        assert process.wait(60) in (128 + number, -signal.SIGKILL)
    assert repo.fingerprint() == before
    assert number == signal.SIGKILL or not list((tmp_path / "child tmp").iterdir())
    gate.unlink()
    assert "1 measured, 1 already there" in backfill(repo, "main").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("backfill nowhere", "'nowhere' is not a commit"),
        ("backfill main..main~1", "contains no commit"),
        ("backfill main~1...main", "has three dots"),
        ("backfill main --filter=(", "not a valid regular expression"),
        ("backfill main --filter=zzz", "no commit could be measured"),
        ("backfill main --check", "leave out --bench"),
        ("backfill main --repo=/", "name the repository with --repo"),
        ("backfill main --repo=absent", "name the repository with --repo"),
        ("bisect main main~1", "is not an ancestor"),
        ("bisect main main", "is not an ancestor"),
        ("bisect ^main main", "excludes a commit"),
        ("bisect main~2 main", "does not build: a.c:1: error"),
        ("duel main main", "need --commits"),
        ("duel --commits main main --bench=./absent", ", ./absent exited with status 127"),
        ("duel --commits main main --build=false", "does not build: exit status 1"),
        ("duel --commits main main --build=yes --build-timeout=0.01", "raise --build-timeout"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(repo, arguments, cause):
    repo.commit(1, build=BROKEN), repo.commit(2), repo.commit(1)
    done = invoke(repo, *arguments.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("bench", "problem"),
    [
        ("sh built --benchmark_out=x", "remove --benchmark_out from sh built --benchmark_out=x;"),
        ("sh -c yes", "sh -c yes printed more than 32 MiB;"),
        ("sh -c 'sleep 600'", "sh -c 'sleep 600' hung: not finished after"),
    ],
)
def test_an_error_names_the_commit_and_the_users_command(repo, monkeypatch, bench, problem):
    sha = repo.commit(1)
    if "hung" in problem:
        monkeypatch.setattr(benchmark, "START_TIMEOUT", 0.05)
    assert f"skipped: at {sha[:10]}, {problem}" in backfill(repo, "main", f"--bench={bench}").stderr


def test_another_project_needs_both_commands_and_is_warned_about_working_tree_paths(repo):
    repo.commit(1)
    done = invoke(repo, "backfill", "main", f"--bench=sh '{repo.root}/bench.sh'", "--quick")
    assert "warning: --bench refers to your working tree" in done.stderr
    repo.flags = repo.flags[:4]
    assert "give both --build and --bench" in invoke(repo, "backfill", "main").stderr
