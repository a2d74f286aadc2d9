"""`streamgauge fleet`."""

import csv
import io

import pytest
from invented_histories import check, invoke, noisy, reported, store
from result_documents import failed, row


def node(folder, number, a=100, b=100, **context):
    times = dict(zip("ab", noisy([a, b], seed=number), strict=True))
    return store(folder, 0, times, **{"host_name": f"n{number}"} | context)


def nodes(folder, count, **context):
    for number in range(count):
        node(folder, number, **context)


def named(document):
    return [(each["node"], each["name"], each["verdict"]) for each in document["outliers"]]


@pytest.mark.parametrize("peers", [2, 7, 60])
def test_an_outlier_is_reported_with_its_case_and_its_driver(tmp_path, peers):
    nodes(tmp_path, peers)
    node(tmp_path, 99, b=130, driver_version="535")
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (1, [("n99", "b", "slower")])
    assert document["outliers"][0]["ratio"] == pytest.approx(1.3, abs=0.04)
    assert document["outliers"][0]["setup"] == "driver_version is 535, not 550"


def test_devices_are_compared_only_within_one_model(tmp_path):
    nodes(tmp_path, 8)
    nodes(tmp_path, 3, a=200, device_name="A100")
    node(tmp_path, 20, a=300, cpu_model="EPYC")
    node(tmp_path, 21, a=400, top={"cases": [{"name": "a", "revision": 2}]})
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (0, [])
    assert [(g["devices"], g["cases"]) for g in document["groups"]] == [(3, 2), (1, 0), (9, 2)]


def test_gpus_of_one_node_are_distinguished_by_uuid(tmp_path):
    for gpu in range(8):
        node(tmp_path, gpu, a=150 if gpu == 5 else 100, host_name="n", gpu_uuid=f"GPU-{gpu}")
    assert [each["gpu_uuid"] for each in reported("fleet", tmp_path)[1]["outliers"]] == ["GPU-5"]


def test_several_slow_nodes_do_not_hide_each_other(tmp_path):
    nodes(tmp_path, 14)
    for number in range(20, 26):
        node(tmp_path, number, a=140)
    assert {n for n, *_ in named(reported("fleet", tmp_path)[1])} == {f"n2{i}" for i in range(6)}


def test_a_faster_node_passes_and_one_bad_run_of_three_is_not_an_outlier(tmp_path):
    nodes(tmp_path, 8)
    node(tmp_path, 8, a=60)
    node(tmp_path, 9, a=200, host_name="n0")
    node(tmp_path, 10, host_name="n0")
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (0, [("n8", "a", "faster")])


def test_the_second_mode_of_a_bimodal_case_is_not_an_outlier(tmp_path):
    draws = [(2, 2, 2)] * 9 + [(2, 2, 4)] * 3 + [(4, 4, 4), (9, 9, 9)]
    for number, times in enumerate(draws):
        rows = [row("a", ns) for ns in noisy(times, seed=number)]
        store(tmp_path, 0, {}, more=rows, host_name=f"n{number}", repetition="process")
    assert named(reported("fleet", tmp_path)[1]) == [("n13", "a", "slower")]


def test_failures_are_outliers_unless_all_nodes_share_them(tmp_path):
    nodes(tmp_path, 3, more=[failed("everywhere")], top=check("pass"))
    node(tmp_path, 3, more=[failed("everywhere"), failed("c")], top=check("fail"))
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (1, [("n3", "c", "error"), ("n3", "fifo", "rule fails")])
    assert document["groups"][0]["failing_on_all"] == ["everywhere"]


def test_two_nodes_are_too_few_and_fail_the_regression_check(tmp_path):
    nodes(tmp_path, 2)
    done = invoke("fleet", tmp_path, "--output", tmp_path / "site")
    assert (done.exit_code, "at least 3 devices of the same model" in done.stdout) == (0, True)
    assert reported("fleet", tmp_path)[0] == 1


def test_formats_and_warnings(tmp_path):
    nodes(tmp_path, 5)
    node(tmp_path, 5, a=150, host_name="=<b>|$x$", commit="other")
    (tmp_path / "cut.json").write_text('{"context": {')
    done = invoke("fleet", tmp_path, "--format", "csv", "--output", tmp_path / "site")
    (found,) = csv.DictReader(io.StringIO(done.stdout))
    assert (found["node"], found["name"], found["verdict"]) == ("'=<b>|$x$", "a", "slower")
    assert "cut.json" in done.stderr
    assert "from 2 commits" in done.stderr
    assert "<b>" not in (tmp_path / "site" / "index.html").read_text()
    assert (tmp_path / "site" / "fleet-1.png").is_file()
    markdown = invoke("fleet", tmp_path, "--format", "markdown").stdout
    assert markdown.startswith("## 1 of 6 devices is an outlier")
    assert r"=\<b\>\|" in markdown
