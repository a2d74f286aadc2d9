"""Tests streamgauge-bench when it is run directly, as on a machine without Python."""

import configparser
import csv
import json

import pytest
from built import BUILD, ROOT, needs_cuda_build, run
from result_documents import row

from streamgauge.results.read import load

SHORT_RUN = "--benchmark_min_time=0.002"


def errors(done):
    rows = json.loads(done.stdout)["benchmarks"]
    return {each["name"].split("/iter")[0]: each.get("error_message") for each in rows}


def test_result_file_has_cases_and_context(tmp_path):
    file = tmp_path / "bare result.json"
    done = run(
        "streamgauge-bench", "--device=immediate", "--filter=query/stream", SHORT_RUN,
        "--benchmark_repetitions=3", f"--benchmark_out={file}", "--benchmark_context=commit=abc",
    )  # fmt: skip
    assert done.returncode == 0
    result = load(file)
    idle, busy = result.cases["query/stream/idle"], result.cases["query/stream/busy"]
    assert (len(idle.samples), idle.revision) == (3, 1)
    assert "idle stream" in idle.description
    assert "runs in the caller" in busy.skip
    assert result.on_cpu
    assert (result.context["device"], result.context["commit"]) == ("immediate:0", "abc")
    assert {"cpu_model", "kernel", "compiler", "dirty"} <= result.context.keys()


def test_listing_and_result_carry_core_template_and_axes():
    name = "timing/error_gated/20us"
    flags = ["--device=host", f"--filter={name}", "--serve"]
    listing, result = run("streamgauge-bench", *flags, stdin=f"{name} 0.002\n").stdout.splitlines()
    for document in listing, result:
        (case,) = json.loads(document)["cases"]
        assert case["core"] is True
        assert case["template"] == "timing/error_gated/{length}"
        assert case["axes"] == [{"name": "length", "value": 20_000, "unit": "ns", "label": "20us"}]


@needs_cuda_build
def test_declarations_match_what_the_reader_derives_for_files_of_release_0_1(tmp_path):
    release = configparser.ConfigParser(delimiters=[":"])
    release.read(ROOT / "scripts" / "tests" / "release" / "names.ini")
    catalogue = json.loads(run("streamgauge-bench", "--device=host", "--serve").stdout)["cases"]

    def read_back():
        rows = [row(case["name"], 100) for case in catalogue]
        file = tmp_path / "result.json"
        file.write_text(json.dumps({"cases": catalogue, "context": {}, "benchmarks": rows}))
        return load(file).cases

    new = read_back()
    for case in catalogue:
        del case["core"], case["template"], case["axes"]
    old = read_back()
    for name in release["names"]["cases"].split():
        assert new[name] == old[name], name


def test_falling_back_to_the_cpu_prints_a_notice():
    done = run("streamgauge-bench", "--filter=atomic", "--benchmark_format=json", SHORT_RUN)
    on_cpu = json.loads(done.stdout)["context"]["device_kind"] == "cpu"
    assert ("CPU threads, not a GPU" in done.stderr) == on_cpu


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("--device=cuda", "--device host"),
        ("--device=", "has no value"),
        ("--device=tpu", "no back end is named 'tpu'"),
        ("--filter=nothing", "no case matches"),
        ("--benchmark_filter=nothing", "no case is left"),
        ("--benchmark_out=/missing/result.json", "cannot write"),
        ("--benchmark_format=csv", "counters differ"),
        ("--benchmark_color=", "has no value"),
        ("--profile --serve", "excludes"),
        ("--profile --filter=connections", "no case is left"),
        ("--benchmark_format=csv --filter=wake/spin", "counters differ"),
        ("--frobnicate", "unknown argument"),
    ],
)
def test_invalid_usage_is_explained(argument, words):
    done = run("streamgauge-bench", *argument.split(), CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 2
    assert words in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        ("query-ignores-running", {"query/stream/busy"}),
        ("events-always-complete", {"query/event/pending", "wait/enqueue/pending"}),
        ("fresh-event-pending", {"query/event/never_recorded"}),
    ],
)
def test_case_whose_premise_fails_gives_an_error_and_no_time(fault, broken):
    done = run(
        "faulty-bench", "--device=faulty", "--filter=^query|^wait/enq", "--benchmark_format=json",
        SHORT_RUN, STREAMGAUGE_FAULT=fault,
    )  # fmt: skip
    assert done.returncode == 2
    assert {name for name, error in errors(done).items() if error} == broken


@pytest.mark.parametrize(
    ("fault", "case", "premise"),
    [
        ("events-always-complete", "poll/one_event/1threads", "is pending"),
        ("events-always-complete", "dependency/copy_to_compute/one_stream", "is pending"),
        ("events-always-complete", "overlap/streams/2", "is pending"),
        ("event-sync-returns-early", "wake/block/20ms", "has ended"),
        ("wrong-time-unit", "wake/spin/1ms", "same rate"),
    ],
)
def test_profile_names_a_broken_premise(fault, case, premise):
    done = run(
        "faulty-bench", "--device=faulty", "--profile", f"--filter={case}$", STREAMGAUGE_FAULT=fault
    )
    assert done.returncode == 2
    assert f"{case} failed" in done.stderr
    assert premise in done.stderr


def test_profile_lists_what_ran_without_times():
    done = run("streamgauge-bench", "--device=immediate", "--profile", "--filter=query/stream")
    assert done.returncode == 0
    assert done.stdout == "Ran query/stream/idle: 3 samples after the warm-up.\n"
    assert "Skipping query/stream/busy" in done.stderr


@needs_cuda_build
def test_case_runs_only_in_the_environment_that_it_declares():
    done = run(
        "stand-in-bench", "--filter=connections", "--benchmark_format=json", SHORT_RUN,
        CUDA_DEVICE_MAX_CONNECTIONS="8",
    )  # fmt: skip
    assert errors(done) == {"overlap/connections/8": None}
    first = json.loads(done.stdout)["cases"][0]
    assert first["environment"] == {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
    assert "needs the environment variable CUDA_DEVICE_MAX_CONNECTIONS=1" in first["skip"]


@needs_cuda_build
def test_cuda_error_fails_only_its_own_case():
    done = run(
        "stand-in-bench", "--filter=^query/event", "--benchmark_format=json", SHORT_RUN,
        STAND_IN_FAIL="cudaEventQuery 5 999",
    )  # fmt: skip
    first, *others = errors(done).values()
    assert done.returncode == 2
    assert "cudaEventQuery failed" in first
    assert others == [None, None, None]


@needs_cuda_build
def test_csv_keeps_its_columns_if_the_first_case_fails(tmp_path):
    file = tmp_path / "result.csv"
    done = run(
        "stand-in-bench", "--filter=^create/event/(un)?timed$", "--benchmark_format=csv",
        SHORT_RUN, f"--benchmark_out={file}", "--benchmark_out_format=csv",
        STAND_IN_FAIL="cudaEventCreateWithFlags 5 999",
    )  # fmt: skip
    assert done.returncode == 2
    failed, measured = csv.DictReader(done.stdout.splitlines())
    assert (failed["error_occurred"], failed["calls"]) == ("true", None)
    assert int(measured["calls"]) > 0
    assert file.read_text().endswith(done.stdout)


@needs_cuda_build
class TestNvtx:
    @staticmethod
    def calls(program, *arguments):
        recorder = BUILD / "testing" / "libnvtx_recorder.so"
        done = run(program, SHORT_RUN, *arguments, NVTX_INJECTION64_PATH=recorder)
        assert done.returncode == 0
        return [line[5:] for line in done.stderr.splitlines() if line.startswith("nvtx ")]

    def test_case_is_one_range_of_four_phases_however_many_samples_it_takes(self):
        calls = self.calls("streamgauge-bench", "--device=host", "--filter=sync/round_trip")
        expected = ["push [streamgauge] sync/round_trip"]
        for phase in ("set up", "warm up", "measure", "tear down"):
            expected += [f"push [streamgauge] {phase}", "pop [streamgauge]"]
        assert [call for call in calls if call.startswith("p")] == [*expected, "pop [streamgauge]"]

    @pytest.mark.parametrize(
        ("program", "device", "kind"),
        [("streamgauge-bench", "host", "thread"), ("stand-in-bench", "cuda", "stream")],
    )
    def test_streams_and_threads_are_named(self, program, device, kind):
        calls = self.calls(program, f"--device={device}", "--filter=wait/hop|floor/ping_pong")
        named = [call.split(" ", 2) for call in calls if not call.startswith("p")]
        assert {(what, name) for what, _, name in named} == {
            ("thread", program),
            ("thread", "floor/ping_pong partner"),
            (kind, "wait/hop a"),
            (kind, "wait/hop b"),
        }
        assert len({identity for _, identity, _ in named}) == 4
