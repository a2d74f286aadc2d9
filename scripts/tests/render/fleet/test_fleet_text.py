"""The words of `fleet` agree with its numbers, and fit their medium."""

import re
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invented_histories import invoke, noisy, store

from streamgauge.analysis.fleet.verdict import judge_fleet
from streamgauge.analysis.statistics.reduced import reduce_result
from streamgauge.render.fleet import sentences
from streamgauge.render.fleet.node_list import node_list
from streamgauge.results.folder import load_folder

TIMES = "\N{MULTIPLICATION SIGN}"


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    slow=st.integers(0, 7),
    factor=st.sampled_from([1.05, 1.3, 4]),
    noise=st.sampled_from([0.005, 0.04, 0.3]),
    seed=st.integers(0, 99),
)
def test_every_title_states_the_measured_distance(tmp_path_factory, slow, factor, noise, seed):
    folder = tmp_path_factory.mktemp("fleet")
    values = noisy([100 * factor] * slow + [100] * (8 - slow), noise, seed)
    for n, ns in enumerate(values):
        store(folder, 0, {"a": ns}, host_name=f"n{n}")
    fleet = judge_fleet(load_folder(folder, reduce_result).results)
    (group,) = fleet.groups
    (text, tone), title = sentences.headline(fleet), sentences.overview(group)

    def stated(sentence):
        return pytest.approx(float(re.search(rf"([\d.]+){TIMES}", sentence)[1]), rel=0.02)

    if fleet.splits:
        sides = fleet.splits[0].slower, fleet.splits[0].faster
        high, low = (statistics.median(values[int(m.node[1:])] for m in side) for side in sides)
        assert high / low == stated(text)
        assert (tone, "clearly differ in 1 of 1" in title) == ("bad", True)
    elif group.findings:
        assert (tone != "good", "clearly differ in 1 of 1" in title) == (True, True)
        node = int(re.search(r"(?::|only) n(\d)", text)[1])
        assert ("is slower" in text) == (values[node] > statistics.median(values))
        if tone == "bad":
            assert values[node] / statistics.median(values) == stated(text)
    elif tone == "good":
        bound, reach = (1 + float(re.search(r"([\d.]+)%", s)[1]) / 100 for s in (text, title))
        middle = statistics.median(values)
        measured = max(max(values) / middle, middle / min(values))
        assert measured == pytest.approx(reach, abs=0.002)
        assert reach <= bound
    else:
        assert stated(text) == max(values) / min(values) == stated(title)
        assert all("too noisy to confirm" in each for each in (text, title))


@pytest.mark.parametrize(
    ("names", "text"),
    [
        ("g03 g01 g02 g07 g01", "g[01-03, 07]"),
        ("n10 n8 n9 n login", "n[8-10], login, n"),
        ("n09 n10 n1 r2n1.lan r2n2.lan", "n[1, 09-10], r2n[1-2].lan"),
        ("n1 n3 n5 n7 n8 x", "n[1, 3, 5] and 3 more nodes"),
    ],
)
def test_node_names_are_abbreviated(names, text):
    assert node_list(names.split(), 3) == text


def test_groups_and_outliers_fit_a_terminal_and_say_not_a_gpu_once(tmp_path):
    for n, ns in enumerate(noisy([1400] * 4 + [1000] * 8)):
        times = {"query/event/never_recorded": ns, "wait/enqueue/complete": 900 if n == 9 else 400}
        facts = {
            "device_kind": "cpu",
            "host_name": f"compute-node{n:02}",
            "kernel": f"6.{int(n < 4)}",
        }
        store(tmp_path, 0, times, device="host:0", **facts)
        store(tmp_path, 0, {"a": 1}, device="immediate:0", **facts)
    text = invoke("fleet", tmp_path, "--output", tmp_path / "site").stdout
    rules = [line for line in text.splitlines() if line.startswith("─")]
    assert len(rules) == 2
    assert max(map(len, rules)) <= 80
    assert "Slower: compute-node[00-03]; kernel 6.1." in text
    assert "compute-node09 host:0" in text
    for name in ("index.html", "report.md", "split-1.svg", "fleet-1.svg", "fleet-2.svg"):
        assert (tmp_path / "site" / name).read_text().count("not a GPU") == 1, name


def test_each_finding_is_stated_once_and_a_group_of_one_is_an_outlier(tmp_path):
    for n in range(12):
        times = {"a": 140 if n < 4 else 100, "b": 200 if n == 9 else 100}
        facts = {"driver_version": str(550 + (n < 4)), "mig": "on" if n == 9 else "off"}
        store(tmp_path, 0, times, host_name=f"n{n}", **facts)
    text = invoke("fleet", tmp_path, "--output", tmp_path / "site").stdout
    for each in (text, (tmp_path / "site" / "report.md").read_text()):
        assert each.count("4 of 12 devices are slower") == each.count("also has 1 outlier") == 1
        assert "Outlier n9" in each
        assert "only one run of n9" in each


def test_the_headline_counts_the_other_findings_of_an_outlier(tmp_path):
    for n in range(8):
        times = {"a": 100, "b": 100, "c": 100} if n else {"a": 150, "b": 200, "c": 100}
        store(tmp_path, 0, times, host_name=f"n{n}")
    text = invoke("fleet", tmp_path).stdout
    assert f"n0 is slower in b (2.00{TIMES}) and has 1 more finding." in text
