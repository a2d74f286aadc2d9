"""`streamgauge track`: order, series, the gate and the formats."""

import csv
import io
import random
import shutil
import subprocess

import pytest
from invented_histories import check, history, invoke, noisy, reported, sha, store
from result_documents import failed
from scratch_repository import Scratch

from streamgauge.git.ancestry import commit_url

FLAT = noisy([100] * 30)
STEP = noisy([100] * 20 + [120] * 20)
HOSTILE = "=x|<img src=y>\x1b[31m"


def places(changes):
    return [(change["previous_commit"], change["commit"]) for change in changes]


def outcomes(document):
    return [case["outcome"] for case in document["newest"]["cases"]]


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    """40 first parents, the last of which merges a side commit."""
    path = tmp_path_factory.mktemp("repo")

    def git(*arguments):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
        return subprocess.check_output(
            ["git", "-C", path, *identity, *arguments], text=True
        ).strip()

    git("init", "-q")
    git("remote", "add", "origin", "https://bot:secret@example.com/us/it.git")
    tree = git("write-tree")
    commits = [git("commit-tree", tree, "-m", "Change 0")]
    side = git("commit-tree", tree, "-m", "Side", "-p", commits[0])
    for n in range(1, 40):
        parents = ["-p", commits[-1], *(["-p", side] if n == 39 else [])]
        commits.append(git("commit-tree", tree, "-m", f"Change {n}", *parents))
    git("update-ref", "HEAD", commits[-1])
    return path, commits, side


def test_an_old_step_is_reported_but_is_not_a_regression(tmp_path):
    history(tmp_path, STEP)
    status, document = reported("track", tmp_path)
    (step,) = document["steps"]
    assert (status, step["name"], places([step])) == (0, "a", [(sha(19), sha(20))])
    assert step["ratio"] == pytest.approx(1.2, abs=0.01)


def test_git_history_overrides_dates_and_excludes_side_commits(tmp_path, repo):
    path, commits, side = repo
    for n, ns in enumerate(STEP):
        store(tmp_path / str(n % 3), n * 7 % 40, {"a": ns}, commit=commits[n][: 40 if n % 2 else 9])
    stray = store(tmp_path, 99, {"a": 500}, commit=side)
    status, document = reported("track", tmp_path, "--repo", path)
    assert (status, places(document["steps"])) == (0, [(commits[19], commits[20])])
    (warning,) = document["warnings"]
    assert stray.name in warning
    _, earlier = reported("track", tmp_path, "--repo", path, "--branch", "HEAD~19")
    assert places(earlier["provisional"]) == [(commits[19], commits[20])]


def test_repo_is_used_even_in_a_git_hook_of_another_repository(tmp_path, repo, monkeypatch):
    path, commits, _ = repo
    for n, ns in enumerate(STEP):
        store(tmp_path / "history", n, {"a": ns}, commit=commits[n])
    other = Scratch(tmp_path / "other")
    other.commit(1)
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    status, document = reported("track", tmp_path / "history", "--repo", path)
    assert (status, places(document["steps"])) == (0, [(commits[19], commits[20])])


def test_unmeasured_commits_make_a_range_with_links(tmp_path, repo):
    path, commits, _ = repo
    for n in (*range(18), *range(23, 39)):
        store(tmp_path, n, {"a": STEP[n]}, commit=commits[n])
    done = invoke("track", tmp_path, "--repo", path, "--output", tmp_path / "site")
    assert f"{commits[17][:8]}..{commits[23][:8]}" in done.stdout
    assert "one of 6 commits; 5 not measured" in done.stdout
    assert "HEAD has no result; the newest measured commit is HEAD~1" in done.stderr
    page = (tmp_path / "site" / "index.html").read_text()
    assert f'href="https://example.com/us/it/commit/{commits[23]}"' in page
    assert "secret" not in page


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("git@example.com:us/it.git", "https://example.com/us/it"),
        ("ssh://git@example.com:2222/us/team/it", "https://example.com/us/team/it"),
        ("http://example.com:3000/us/it/", "http://example.com:3000/us/it"),
        ("/srv/it.git", None),
        ("javascript://x/alert", None),
    ],
)
def test_remotes_become_links(remote, site):
    assert commit_url(remote) == (f"{site}/commit/{{commit}}" if site else "")


def test_runs_are_ordered_by_commit_date_or_by_date_in_any_format(tmp_path):
    dates = ["01/02/17 09:00:00", "2017-01-02 10:00:00", "2017-01-02T06:00:00-05:00"]
    for n, date in enumerate(dates):
        store(tmp_path, n, {"a": 1}, date=date, kernel=str(n))
    store(tmp_path, 3, {"a": 1}, commit_date="2016-01-01T00:00:00Z", kernel="old")
    changes = reported("track", tmp_path)[1]["series"][0]["machine_changes"]
    assert [(c["before"], c["after"]) for c in changes] == [("old", "0"), ("0", "1"), ("1", "2")]


def test_each_model_and_back_end_is_a_series_unless_named(tmp_path):
    history(tmp_path, STEP[:20])
    history(tmp_path, STEP[20:], start=20, cpu_model="EPYC")
    history(tmp_path, [5] * 40, device="host:0", device_name="Xeon")
    _, apart = reported("track", tmp_path)
    names = ["cuda H100 on EPYC", "cuda H100 on Xeon", "host on Xeon"]
    assert ([each["name"] for each in apart["series"]], apart["steps"]) == (names, [])
    _, joined = reported("track", tmp_path, "--series", "ci")
    assert [each["name"] for each in joined["series"]] == ["ci (cuda)", "ci (host)"]
    assert joined["machine_steps"][0]["machine_change"] == "cpu_model Xeon to EPYC"


@pytest.mark.parametrize("fact", ["driver_version", "compiler", "kernel"])
@pytest.mark.parametrize("since", [1, 20])
def test_a_step_at_a_machine_change_is_not_blamed_on_a_commit(tmp_path, fact, since):
    history(tmp_path, STEP[:20], **{fact: "1"})
    history(tmp_path, STEP[20 : 20 + since], start=20, **{fact: "2"})
    status, document = reported("track", tmp_path)
    assert (status, document["steps"], document["provisional"]) == (0, [], [])
    assert [step["machine_change"] for step in document["machine_steps"]] == [f"{fact} 1 to 2"]


def test_a_machine_change_at_another_commit_does_not_explain_a_step(tmp_path):
    history(tmp_path, STEP[:17])
    history(tmp_path, STEP[17:], start=17, driver_version="560")
    assert places(reported("track", tmp_path)[1]["steps"]) == [(sha(19), sha(20))]


def test_revisions_are_never_compared(tmp_path):
    for n, ns in enumerate(STEP):
        store(tmp_path, n, {"a": ns}, top={"cases": [{"name": "a", "revision": 1 + n // 20}]})
    status, document = reported("track", tmp_path)
    assert (status, document["steps"], outcomes(document)) == (0, [], ["within noise"])


def test_runs_of_one_commit_are_pooled_and_copies_are_ignored(tmp_path):
    history(tmp_path, FLAT)
    store(tmp_path, 50, {"a": 101}, commit=sha(29))
    unlucky = store(tmp_path, 51, {"a": 300}, commit=sha(29))
    shutil.copy(unlucky, tmp_path / "copy.json")
    store(tmp_path, 52, {"a": 99}, commit=sha(3))
    status, document = reported("track", tmp_path)
    assert (status, document["series"][0]["points"]) == (0, 30)
    assert document["newest"]["commit"] == sha(29)


def test_a_dirty_run_is_marked_and_kept_separate_from_its_commit(tmp_path):
    history(tmp_path, FLAT)
    store(tmp_path, 40, {"a": 130}, commit=sha(29), dirty="true")
    status, document = reported("track", tmp_path)
    assert (status, document["provisional"][0]["dirty"]) == (1, True)
    assert f"{sha(29)[:8]}+dirty" in invoke("track", tmp_path).stdout


def test_damaged_files_are_skipped_with_a_warning(tmp_path):
    history(tmp_path, STEP)
    cut = store(tmp_path, 40, {"a": 900, "b": 1})
    cut.write_text(cut.read_text()[:-60])
    (tmp_path / "empty.json").touch()
    (tmp_path / "noise.json").write_bytes(bytes(range(256)))
    done = invoke("track", tmp_path, "--fail-on-regression")
    assert (done.exit_code, done.stderr.count("warning: skipped")) == (1, 3)
    assert all(name in done.stderr for name in (cut.name, "empty.json", "noise.json"))
    assert "1 step in 40 commits" in done.stdout


@pytest.mark.parametrize("since", [1, 2, 3, 4])
def test_the_newest_points_are_provisional_and_count_as_a_regression(tmp_path, since):
    history(tmp_path, STEP[: 20 + since])
    status, document = reported("track", tmp_path)
    assert (status, document["steps"]) == (1, [])
    assert places(document["provisional"]) == [(sha(19), sha(20))]
    assert invoke("track", tmp_path).exit_code == 0


@pytest.mark.parametrize(
    ("times", "outcome"),
    [
        ([*FLAT, 70, 100], "within noise"),
        ([*FLAT, 150, 100], "within noise"),
        ([*FLAT, 104], "within noise"),
        ([*FLAT, 70], "faster"),
        ([*FLAT, 200, *FLAT, 120], "slower"),
        ([*STEP[:25], 140], "slower"),
        ([*STEP[::-1], 120], "slower"),
        ([*FLAT, 150] * 3, "like earlier spikes"),
        ([*FLAT, 150] * 3 + [150], "slower"),
        ([100] * 4 + [300], "too little history"),
        ([100] * 5 + [300], "slower"),
    ],
)
def test_the_newest_commit_is_judged_against_its_whole_segment(tmp_path, times, outcome):
    history(tmp_path, times)
    status, document = reported("track", tmp_path)
    assert (status, outcomes(document)) == (outcome == "slower", [outcome])


def test_a_second_run_distinguishes_a_regression_from_a_recurring_spike(tmp_path):
    history(tmp_path, [*FLAT, 150] * 3)
    store(tmp_path, 99, {"a": 151}, commit=sha(92))
    assert reported("track", tmp_path)[0] == 1


def test_a_recurring_spike_is_explained_in_text_and_json(tmp_path):
    history(tmp_path, [*FLAT, 150] * 3)
    assert "no more than in earlier spikes: a." in invoke("track", tmp_path).stdout
    summary = reported("track", tmp_path)[1]["newest"]["summary"]
    assert "Off its level, but no more than its earlier spikes: a." in summary


def test_too_little_history_is_reported_in_every_format(tmp_path):
    history(tmp_path, [100, 300])
    for form in ("text", "markdown", "csv", "json"):
        done = invoke("track", tmp_path, "--fail-on-regression", "--format", form)
        assert (done.exit_code, "Too little history" in done.stdout + done.stderr) == (0, True)


def test_a_retired_machine_or_case_fails_no_later_build(tmp_path):
    history(tmp_path, STEP[:21], device_name="A100")
    history(tmp_path, STEP[:21])
    store(tmp_path, 21, {"b": 1})
    assert reported("track", tmp_path)[0] == 0


def test_a_rule_or_case_is_a_regression_only_at_the_commit_where_it_starts_to_fail(tmp_path):
    history(tmp_path, FLAT[:3], top=check("pass"))
    store(tmp_path, 3, {"a": 100})
    store(tmp_path, 4, {"b": 1}, more=[failed("a")], top=check("fail"))
    status, document = reported("track", tmp_path)
    assert (status, places(document["rules"])) == (1, [(sha(2), sha(4))])
    assert document["newest"]["regressions"] == ["a newly fails", "rule fifo newly fails"]
    store(tmp_path, 5, {"b": 1}, more=[failed("a")], top=check("fail"))
    assert reported("track", tmp_path)[0] == 0


def test_drift_is_found_in_a_folder_that_is_read_in_parallel(tmp_path):
    history(tmp_path, noisy([100 + n / 10 for n in range(220)]))
    status, document = reported("track", tmp_path)
    assert (status, document["steps"]) == (0, [])
    assert document["drifts"][0]["ratio"] == pytest.approx(1.2, abs=0.02)


def test_every_format_has_the_largest_first_and_survives_odd_input(tmp_path):
    for n, ns in enumerate(STEP):
        odd = {"zero": 0, "vast": 1e300 if n == 3 else 1e-300}
        store(tmp_path, n, {"a": ns, HOSTILE: 1e6 / ns**2} | odd)
    flags = "--commit-url", "https://example.com/(x)/{commit}", "--output", tmp_path / "site"
    text, markdown, table = (
        invoke("track", tmp_path, *flags, "--format", form).stdout
        for form in ("text", "markdown", "csv")
    )
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [(row["name"][:3], row["commit"]) for row in rows] == [("'=x", sha(20)), ("a", sha(20))]
    assert f"[{sha(20)[:8]}](https://example.com/%28x%29/{sha(20)})" in markdown
    assert r"=x\|\<img" in markdown
    assert "\x1b" not in text + markdown + table
    assert "<img" not in (tmp_path / "site" / "index.html").read_text()


def test_bad_input_gets_one_line(tmp_path, repo):
    (tmp_path / "none").mkdir()
    file = store(tmp_path / "some", 0, {"a": 1})
    store(tmp_path / "undated", 0, {"a": 1}, date=None)
    for arguments, cause in [
        ([tmp_path / "none"], "contains no valid result file"),
        ([file], "is not a folder"),
        ([tmp_path / "undated"], "pass --repo"),
        ([file.parent, "--repo", tmp_path / "absent"], "cannot read the history"),
        ([file.parent, "--repo", repo[0]], "names no commit"),
        ([file.parent, "--repo", repo[0], "--branch=--all"], "cannot read the history"),
        ([file.parent, "--branch", "main"], "add --repo"),
        ([file.parent, "--commit-url", "javascript:{commit}"], "is not a URL pattern"),
        ([file.parent, "--output", file], "cannot write"),
    ]:
        done = invoke("track", *arguments)
        (line,) = done.stderr.splitlines()
        assert (done.exit_code, cause in line) == (2, True), line


@pytest.mark.parametrize("seed", range(3))
def test_a_small_step_on_a_machine_with_two_speeds_is_not_drift_or_a_regression(tmp_path, seed):
    speeds = random.Random(seed).choices([100, 92, 220], [68, 29, 3], k=399)
    times = [speed * (1.067 if n >= 220 else 1) for n, speed in enumerate([*speeds, 100])]
    history(tmp_path, noisy(times, seed=seed))
    status, document = reported("track", tmp_path)
    (step,) = document["steps"]
    assert step["commit"] in map(sha, range(218, 223))
    assert step["ratio"] == pytest.approx(1.067, abs=0.015)
    assert (status, document["drifts"], document["provisional"]) == (0, [], [])


@pytest.mark.parametrize(("fast", "slow"), [(2, 1), (3, 1), (4, 1), (5, 1), (2, 2), (3, 2)])
def test_a_recent_speed_up_does_not_hide_a_slowdown(tmp_path, fast, slow):
    history(tmp_path, noisy([1000] * 30 + [100] * fast + [150] * slow))
    status, document = reported("track", tmp_path)
    assert (status, outcomes(document)) == (1, ["slower"])
    changes = {c["commit"]: c["ratio"] for c in document["steps"] + document["provisional"]}
    assert changes == pytest.approx({sha(30): 0.1, sha(30 + fast): 1.5}, rel=0.05)


@pytest.mark.parametrize("tail", [[100, 100, 100], [100, 100, 103], [100, 100, 50]])
def test_a_recent_speed_up_without_a_clear_slowdown_passes(tmp_path, tail):
    history(tmp_path, noisy([1000] * 30) + tail)
    status, document = reported("track", tmp_path)
    assert (status, outcomes(document)) == (0, ["faster"])
