"""The words of `track` agree with its numbers, and fit their medium."""

import json
import math
import re
import statistics

import pytest
from built import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_histories import history, invoke, noisy, sha, store
from result_documents import row

from streamgauge.analysis.statistics.reduced import reduce_result
from streamgauge.analysis.track import gate
from streamgauge.analysis.track.tracking import track
from streamgauge.render.track import sentences
from streamgauge.render.track.verdict import headline
from streamgauge.results.folder import load_folder


def stated_ratio(text):
    size, unit = re.search(r"([+-]?[\d.,]+)(%|\N{MULTIPLICATION SIGN})", text).groups()
    size = float(size.replace(",", ""))
    return 1 + size / 100 if unit == "%" else size


def page(folder):
    invoke("track", folder, "--output", folder / "site")
    return (folder / "site" / "index.html").read_text()


def plotted(folder):
    return json.loads(re.search(r'id="history">(.*)</script>', page(folder))[1])["timelines"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    noise=st.sampled_from([0.005, 0.03, 0.3]),
    newest=st.sampled_from([0.3, 0.9, 1, 1.04, 1.2, 2, 5]),
    is_rate=st.booleans(),
    seed=st.integers(0, 99),
)
def test_no_sentence_hides_or_misstates_the_newest_value(
    tmp_path_factory, noise, newest, is_rate, seed
):
    folder = tmp_path_factory.mktemp("history")
    values = noisy([100] * 14 + [100 * newest], noise, seed)
    for n, value in enumerate(values):
        more = row("a", 100, items_per_second=value) if is_rate else row("a", value)
        store(folder, n, {}, more=[more])
    tracking = track(load_folder(folder, reduce_result))
    timeline = tracking.timelines[-1]
    text, tone = headline(tracking, gate.decide(tracking))
    caption = sentences.newest(timeline, tracking.margin).text

    # A size refers to the line that the page draws, unless the caption names another value.
    other = re.search(r"against ([\d.]+)", caption)
    measured = values[-1] / (float(other[1]) if other else timeline.levels[-1].value)
    loss = 1 / measured if is_rate else measured
    if "no regression larger" in text:
        assert loss <= stated_ratio(text)
        assert (tone == "good") == all(not timeline.key.is_worse(c.ratio) for c in timeline.changes)
    elif "regresses" in text:
        assert (loss > 1.05, tone) == (True, "bad")
        change = timeline.changes[-1]
        since = statistics.median(values[timeline.points.index(change.point) :])
        assert stated_ratio(text) == pytest.approx(since / change.before, rel=0.03, abs=0.006)
    elif loss > 1.06 and timeline.newest != "improvement undone":
        assert stated_ratio(text) == pytest.approx(measured, rel=0.015, abs=0.006)
        assert tone == "warn"
    if "within the margin" in caption:
        assert 1 / 1.05 <= stated_ratio(caption) <= 1.05
    if "too noisy to confirm" in caption:
        assert loss > 1.04
    if re.search(r"\d", caption):
        assert stated_ratio(caption) == pytest.approx(measured, rel=0.015, abs=0.006)
    assert (stated_ratio(sentences.detectable(timeline)) < 1) == is_rate
    assert ("No step" in sentences.history(tracking)) == (not timeline.changes)


@pytest.mark.parametrize(
    ("times", "tone", "words"),
    [
        ([100] * 20, "good", "shows no regression larger than 5.0%<"),
        ([100] * 20 + [150] * 6, "muted", "but the history has 1 earlier slowdown"),
        (noisy([100 * 1.001**n for n in range(120)]), "warn", "but a has drifted by +"),
        (noisy([100 * 1.002**n for n in range(120)]), "warn", "commit: a has drifted by +"),
        ([100] * 20 + [150] * 2, "bad", f"a is slower (+50% since {sha(20)[:8]})"),
        (([100] * 30 + [150]) * 3, "warn", "a measures +50%, but it had similar spikes before"),
    ],
)
def test_the_headline_is_green_only_if_nothing_got_worse(tmp_path, times, tone, words):
    history(tmp_path, times)
    heading = re.search(r"<h1.*", page(tmp_path))[0]
    assert (f'data-tone="{tone}"' in heading, words in heading) == (True, True), heading


def test_a_loss_is_stated_against_the_value_that_it_was_judged_against(tmp_path):
    history(tmp_path, ([100] * 9 + [130]) * 4 + [100] * 9 + [80] * 3 + [100])
    words = "+25% against 80.0 ns, but it had similar spikes before"
    assert words in invoke("track", tmp_path).stdout
    assert f'Newest commit: <span class="warn">{words}' in page(tmp_path)


def test_the_headline_names_the_largest_regression_and_a_note_the_others(tmp_path):
    for n in range(12):
        store(tmp_path, n, {"a": 150, "b": 200} if n == 11 else {"a": 100, "b": 100})
    text = invoke("track", tmp_path).stdout
    assert "regresses: b is slower (+100%).\nOther regressions: a is slower.\n" in text
    assert [each["case"] for each in plotted(tmp_path)] == ["b", "a"]


def test_a_history_of_files_from_the_first_release_is_plotted(tmp_path):
    stored = json.loads((ROOT / "scripts/tests/support/format-1.json").read_text())
    for n in range(6):
        stored["context"] |= {"commit": sha(n), "date": f"2026-01-0{n + 1}T00:00:00+00:00"}
        (tmp_path / f"{n}.json").write_text(json.dumps(stored))
    assert {each["readings"].count(",") for each in plotted(tmp_path)} == {5}


@pytest.mark.parametrize("noise", [0.01, 0.04])
def test_the_noise_band_and_the_detectable_change_follow_the_data(tmp_path, noise):
    history(tmp_path, noisy([100] * 150, noise))
    (timeline,) = plotted(tmp_path)
    (level,) = timeline["levels"]
    (case,) = json.loads(invoke("track", tmp_path, "--format", "json").stdout)["newest"]["cases"]
    assert level["noise"] == pytest.approx(noise, rel=0.2)
    assert timeline["detectable"] / level["value"] == pytest.approx(1 + case["detectable"], 0.005)


def test_the_uncertainty_of_a_commit_comes_from_its_processes_or_its_runs(tmp_path):
    store(tmp_path, 0, {"a": 100})
    store(tmp_path, 1, {}, more=[row("a", ns) for ns in (90, 100, 110)], repetition="process")
    store(tmp_path, 2, {"a": 100})
    store(tmp_path, 3, {"a": 120}, commit=sha(2))
    processes, runs = math.log(110 / 90) / math.sqrt(3), math.log(1.2) / 2
    expected = f"100,100:{1000 * processes:.0f},110:{1000 * runs:.0f}"
    assert plotted(tmp_path)[0]["readings"] == expected


def test_several_series_fit_a_terminal_and_say_not_a_gpu_once(tmp_path):
    for cpu in ("Xeon", "EPYC"):
        for n in range(40):
            times = {"query/event/never_recorded": 1500 if n < 20 else 2500}
            facts = {"device": "host:0", "device_kind": "cpu", "cpu_model": cpu}
            store(tmp_path, n, times, kernel=f"6.{n // 20}.0-generic", **facts)
    text = invoke("track", tmp_path).stdout
    rules = [line for line in text.splitlines() if line.startswith("─")]
    assert len(rules) == 3
    assert max(map(len, rules)) <= 80
    assert text.count("[1] kernel 6.0.0-generic to 6.1.0-generic") == 1
    assert (text.count("not a GPU"), page(tmp_path).count("not a GPU")) == (1, 1)
