"""`streamgauge fleet`."""

import csv
import io
import random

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


def causes(document):
    return {each["cause"] for each in document["doubts"]}


def split(document):
    return [(each["name"], each["nodes"], each["explained_by"]) for each in document["splits"]]


def gates(folder, *flags):
    names = "--fail-on-regression", "--fail-on-inconclusive"
    return tuple(invoke("fleet", folder, name, *flags).exit_code for name in names)


@pytest.mark.parametrize("peers", [2, 7, 60])
def test_an_outlier_is_reported_with_its_case_and_its_driver(tmp_path, peers):
    nodes(tmp_path, peers)
    node(tmp_path, 99, b=130, driver_version="535")
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (1, [("n99", "b", "slower")])
    assert document["outliers"][0]["ratio"] == pytest.approx(1.3, abs=0.04)
    assert document["outliers"][0]["setup"] == "driver_version is 535, not 550"


def test_an_outlier_with_one_run_should_be_measured_again(tmp_path):
    nodes(tmp_path, 8)
    node(tmp_path, 99, b=130)
    assert "There is only one run of n99" in invoke("fleet", tmp_path).stdout
    node(tmp_path, 100, b=130, host_name="n99")
    output = invoke("fleet", tmp_path).stdout
    assert "1 of 9 devices is an outlier" in output
    assert "only one run" not in output


def test_devices_are_compared_only_within_one_model(tmp_path):
    nodes(tmp_path, 8)
    nodes(tmp_path, 3, a=200, device_name="A100")
    node(tmp_path, 20, a=300, device_name="B200")
    node(tmp_path, 21, a=400, top={"cases": [{"name": "a", "revision": 2}]})
    status, document = reported("fleet", tmp_path)
    assert (status, named(document)) == (0, [])
    assert [(g["devices"], g["cases"]) for g in document["groups"]] == [(3, 2), (1, 0), (9, 2)]
    assert causes(document) == {"too few devices", "rare cases"}
    assert gates(tmp_path) == (0, 1)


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
    assert causes(document) == {"faster device"}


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


def test_a_rule_that_fails_on_every_node_prevents_an_all_clear(tmp_path):
    nodes(tmp_path, 8, top=check("fail"))
    document = reported("fleet", tmp_path)[1]
    assert (document["outcome"], causes(document)) == ("cannot tell", {"failing cases"})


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
    page = (tmp_path / "site" / "index.html").read_text()
    assert page.count("=&lt;b&gt;|$x$") == page.count("|$x$") > 0
    assert (tmp_path / "site" / "fleet-1.png").is_file()
    markdown = invoke("fleet", tmp_path, "--format", "markdown").stdout
    assert markdown.startswith("## 1 of 6 devices is an outlier")
    assert r"=\<b\>\|" in markdown


@pytest.mark.parametrize("slow", range(1, 8))
def test_a_rollout_of_a_slower_driver_is_a_split_at_every_stage(tmp_path, slow):
    for number in range(8):
        new = number < slow
        node(tmp_path, number, a=125 if new else 100, driver_version="560" if new else "550")
    status, document = reported("fleet", tmp_path)
    slower = [f"n{number}" for number in range(slow)]
    assert (status, split(document)) == (1, [("a", slower, ["driver_version"])])
    assert document["splits"][0]["ratio"] == pytest.approx(1.25, abs=0.04)
    assert named(document) == [(name, "a", "slower") for name in slower if slow < 4]
    assert document["doubts"] == []


@pytest.mark.parametrize("key", ["cpu_model", "kernel", "persistence_mode", "rack", None])
def test_a_split_names_only_the_facts_that_separate_its_groups(tmp_path, key):
    for number in range(10):
        facts = {"driver_version": str(number % 2), "serial": str(number)}
        facts |= {key: "one" if number < 6 else "other"} if key else {}
        node(tmp_path, number, b=130 if number < 6 else 100, **facts)
    expected = "b", [f"n{number}" for number in range(6)], [key] if key else []
    assert split(reported("fleet", tmp_path)[1]) == [expected]


def test_splits_can_cross_and_contain_outliers(tmp_path):
    for number in range(16):
        a, b = (300 if number == 0 else 130 if number < 8 else 100), 100 + 40 * (number % 2)
        node(tmp_path, number, a, b, driver_version=str(number < 8), kernel=str(number % 2))
    document = reported("fleet", tmp_path)[1]
    found = sorted((name, len(nodes), facts) for name, nodes, facts in split(document))
    assert found == [("a", 8, ["driver_version"]), ("b", 8, ["kernel"])]
    assert named(document) == [("n0", "a", "slower")]


def test_three_speeds_are_two_splits(tmp_path):
    for number in range(12):
        node(tmp_path, number, a=(100, 125, 160)[number // 4])
    document = reported("fleet", tmp_path)[1]
    assert len(document["splits"]) == 2
    assert {n for _, nodes, _ in split(document) for n in nodes} == {f"n{n}" for n in range(4, 12)}


def test_every_format_shows_a_split_and_that_all_cases_moved(tmp_path):
    for number in range(8):
        times = dict(zip("abcd", noisy([140 if number < 5 else 100] * 4, seed=number), strict=True))
        load = {"num_cpus": 4, "load_avg": [14 if number < 5 else 1], "kernel": str(number < 5)}
        store(tmp_path, 0, times, host_name=f"n{number}", **load)
    done = invoke("fleet", tmp_path, "--format", "csv", "--output", tmp_path / "site")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["explained_by"] for row in rows] == ["kernel"] * 20
    for text in (invoke("fleet", tmp_path).stdout, (tmp_path / "site/index.html").read_text()):
        assert "5 of 8 devices are slower in 4 cases (by up to 1.42\N{MULTIPLICATION SIGN})" in text
        assert "and differ in kernel" in text
        assert "the load went from 1 to 14 on 4 CPUs" in " ".join(text.split())


def test_an_outlier_that_is_slow_in_all_cases_is_shown_with_its_load(tmp_path):
    for number in range(8):
        times = dict(zip("abcd", noisy([100 if number else 140] * 4, seed=number), strict=True))
        load = {"num_cpus": 4, "load_avg": [1 if number else 14]}
        store(tmp_path, 0, times, host_name=f"n{number}", **load)
    (shift,) = reported("fleet", tmp_path)[1]["common_shifts"]
    assert (shift["devices"], shift["moved"], shift["machine_changed"]) == (["n0 cuda:0"], 4, True)
    assert "all 4 cases moved together" in " ".join(invoke("fleet", tmp_path).stdout.split())


def test_another_program_is_asked_to_repeat_its_own_measurement(tmp_path):
    nodes(tmp_path, 2, device=None, executable="./my bench")
    command = reported("fleet", tmp_path)[1]["command"]
    assert command.startswith(f"'./my bench' --benchmark_out={tmp_path}/")


def test_a_rare_second_speed_is_not_a_split_and_does_not_hide_one(tmp_path):
    for number in range(8):
        slow = {name: 4 if number == i else 1 for i, name in enumerate("bcd")}
        times = {name: [200] * n + [100] * (5 - n) for name, n in slow.items()}
        times["a"] = [125 if number == 7 else 100] * 5
        rows = [row(k, ns) for k, each in times.items() for ns in noisy(each, seed=f"{k}{number}")]
        store(tmp_path, 0, {}, more=rows, host_name=f"n{number}", repetition="process")
    document = reported("fleet", tmp_path)[1]
    assert (split(document), named(document)) == ([], [("n7", "a", "slower")])


def test_a_uniform_fleet_passes_with_a_bound_that_follows_its_data(tmp_path):
    nodes(tmp_path, 8)
    tight = reported("fleet", tmp_path)[1]
    node(tmp_path, 8, a=107)
    loose = reported("fleet", tmp_path)[1]
    assert tight["outcome"] == loose["outcome"] == "no regression"
    assert 0.01 < tight["bound"] < 0.07 < loose["bound"] < 0.13
    assert gates(tmp_path) == (0, 0)
    assert f"by more than {loose['bound']:.1%}" in invoke("fleet", tmp_path).stdout


def test_a_noisy_fleet_is_not_cleared_and_names_the_cases_to_repeat(tmp_path):
    for number in range(8):
        node(tmp_path, number, b=80 + 6 * number)
    document = reported("fleet", tmp_path)[1]
    assert (document["outcome"], document["bound"]) == ("cannot tell", None)
    assert document["command"].startswith(f"streamgauge run --filter '^(b)$' --output {tmp_path}/")
    assert gates(tmp_path) == (0, 1)


def test_among_many_spikes_a_slow_case_must_recur_in_a_second_run(tmp_path):
    def measure(number, spike, seed):
        times = {str(n): ns for n, ns in enumerate(noisy([100] * 20, seed=seed))}
        store(tmp_path, seed, times | {str(spike): 140}, host_name=f"n{number}")

    for number in range(8):
        measure(number, number, number)
    document = reported("fleet", tmp_path)[1]
    assert (document["outcome"], named(document)) == ("cannot tell", [])
    measure(3, 3, 10)
    assert named(reported("fleet", tmp_path)[1]) == [("n3", "3", "slower")]


def test_uniform_fleets_with_many_cases_and_two_drivers_are_not_flagged(tmp_path):
    draw = random.Random(0)
    for fleet in range(8):
        for number in range(8):
            times = dict(enumerate(noisy([100] * 100, 0.03, seed=draw.random())))
            facts = {"host_name": f"n{number}", "driver_version": str(number % 2)}
            store(tmp_path / str(fleet), 0, {f"c{n}": ns for n, ns in times.items()}, **facts)
        assert reported("fleet", tmp_path / str(fleet))[0] == 0


def truncate(path):
    path.write_text(path.read_text()[:-40])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: truncate(node(folder, 8)), "unreadable file"),
        (lambda folder: node(folder, 8).write_text(""), "unreadable file"),
        (lambda folder: node(folder, 8, incomplete="killed"), "incomplete run"),
        (lambda folder: node(folder, 8, checks_error="crashed"), "incomplete run"),
        (lambda folder: store(folder, 0, {"a": 100}, host_name="n8"), "missing cases"),
    ],
)
def test_a_node_without_a_complete_result_fails_both_gates(tmp_path, damage, cause):
    nodes(tmp_path, 8)
    damage(tmp_path)
    document = reported("fleet", tmp_path)[1]
    assert (document["outcome"], causes(document)) == ("cannot tell", {cause})
    assert gates(tmp_path) == (1, 1)
    assert "Cannot tell" in invoke("fleet", tmp_path).stdout


def test_no_case_disappears_without_a_word(tmp_path):
    skipped = row("nowhere", 0, skipped=True, skip_message="it needs two GPUs")
    nodes(tmp_path, 4, more=[skipped, failed("broken")])
    node(tmp_path, 4, more=[skipped, failed("broken"), row("once", 5)])
    done = invoke("fleet", tmp_path)
    assert "nowhere" in done.stderr
    assert all(name in done.stdout for name in ("broken", "once"))
    assert gates(tmp_path) == (0, 1)


@pytest.mark.parametrize("affected", [0, 1, 4, 7, 8])
def test_slow_repetitions_on_only_some_nodes_get_no_all_clear(tmp_path, affected):
    for n, ns in enumerate(noisy([100] * 8)):
        rows = [row("a", ns * (5 if i < 4 and n < affected else 1)) for i in range(10)]
        store(tmp_path, 0, {}, more=rows, host_name=f"n{n}")
    is_uneven = 0 < affected < 8
    assert causes(reported("fleet", tmp_path)[1]) == ({"slow tail"} if is_uneven else set())
    assert gates(tmp_path) == (0, is_uneven)


def test_runs_from_before_and_after_an_upgrade_are_not_cleared(tmp_path):
    nodes(tmp_path, 8)
    node(tmp_path, 9, host_name="n0")
    node(tmp_path, 10, a=140, host_name="n0", driver_version="560")
    assert causes(reported("fleet", tmp_path)[1]) == {"mixed runs"}


def test_the_metric_and_the_counters_can_be_chosen(tmp_path):
    for number, ns in enumerate(noisy([100] * 8)):
        factor = 1.5 if number < 4 else 1
        more = [row("c", ns, cpu_time=ns * factor, hits=ns / factor)]
        node(tmp_path, number, more=more)
    assert gates(tmp_path) == (0, 0)
    slower = [("c", ["n0", "n1", "n2", "n3"], [])]
    assert split(reported("fleet", tmp_path, "--metric", "cpu_time")[1]) == slower
    document = reported("fleet", tmp_path, "--counter", "hits=higher")[1]
    assert (split(document), document["splits"][0]["counter"]) == (slower, "hits")
    assert document["splits"][0]["ratio"] == pytest.approx(1 / 1.5, abs=0.03)
