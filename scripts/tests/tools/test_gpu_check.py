"""scripts/gpu-check in a bundle whose programs only pretend."""

import os
import shutil
import signal
import subprocess
import tarfile

import pytest
from built import ROOT

BENCH = """
echo '  "device_name": "NVIDIA H200 (Test)",'
case $LD_LIBRARY_PATH in *site/nvidia/cudnn/lib) echo '"skip":null' ;; esac
"""
PYTHON = """
case $* in
  *summary.py*) exit 1 ;;
  *"import nvidia.cudnn"*) echo "$CUDNN" ;;
  *"import $ABSENT"*) exit 1 ;;
  *"import streamgauge._runtime"*) exit ${NO_MODULE:-0} ;;
  *" duel "*) echo "planted/query,$PLANTED"; echo "wait/same_stream,$IDENTICAL" ;;
  *" run "*--python*) ;;
  *" run "*) echo "ran in $0"; exit ${RUN:-0} ;;
  *test_cupy.py*) [ -z "$FIFO" ] || { echo started >"$FIFO"; exec sleep 600; } ;;
esac
"""
SANITIZER = """
case $* in *query/event/pending*) exit ${GATES:-0} ;; esac
echo "sanitized with blocking launches: ${CUDA_LAUNCH_BLOCKING:-0}"
"""
# Each process seems to take $START_MS.
DATE = """
[ "$1" = +%s%3N ] || exec /bin/date "$@"
if [ -e "$0.called" ]; then echo "$START_MS"; else echo 0 && touch "$0.called"; fi
"""


class Bundle:
    def __init__(self, folder):
        self.root, self.out = folder / "a bündle", folder / "out"
        shutil.copytree(ROOT / "scripts/gpu", self.root / "scripts/gpu")
        shutil.copy(ROOT / "scripts/gpu-check", self.root / "scripts")
        (self.root / "bin").mkdir()
        programs = {f"streamgauge-{name}": "" for name in ("check", "runtime-tests", "bench-tests")}
        programs |= {"streamgauge-bench": BENCH, "python": PYTHON, "compute-sanitizer": SANITIZER}
        programs |= {"date": DATE, "cmake": 'exit "${CMAKE:-0}"', "nvcc": ""}
        for name, body in programs.items():
            (self.root / "bin" / name).write_text(f"#!/bin/sh\n{body}")
            (self.root / "bin" / name).chmod(0o755)

    def start(self, *flags, **settings):
        usual = {"PYTHON": self.root / "bin/python", "PATH": f"{self.root}/bin:{os.defpath}"}
        usual |= {"PLANTED": "slower", "IDENTICAL": "same", "ABSENT": "torch", "START_MS": "2000"}
        return subprocess.Popen(
            ["env", "--default-signal", self.root / "scripts/gpu-check", *flags, self.out],
            env=usual | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *flags, **settings):
        """The exit status, and the outcome of each part."""
        process = self.start(*flags, **settings)
        self.stdout, self.stderr = process.communicate()
        return process.returncode, self.outcomes() if self.stdout else None

    def saved(self, name):
        (path,) = self.out.glob("*.tar.gz")
        with tarfile.open(path) as archive:
            return archive.extractfile(f"nvidia-h200-test/{name}").read().decode()

    def outcomes(self):
        return dict(line.split(": ", 1) for line in self.saved("parts.txt").splitlines())


@pytest.fixture
def bundle(tmp_path):
    return Bundle(tmp_path)


def test_every_part_has_an_outcome_and_the_most_valuable_comes_first(bundle):
    status, outcomes = bundle.run()
    assert status == 0
    assert list(outcomes.items()) == [
        ("run", "passed"),
        ("module", "passed"),
        ("torch", "not run: it needs PyTorch with CUDA"),
        ("cupy", "passed"),
        ("triton", "not run: it needs PyTorch with CUDA"),
        ("cudnn", "not run: it needs cuDNN 9, and a build that had its headers"),
        ("duels", "passed"),
        ("tests", "passed"),
        ("sanitizer", "passed"),
    ]
    assert bundle.stdout.splitlines()[-1] == str(*bundle.out.iterdir())


def test_the_log_names_no_folder_of_the_machine(bundle, tmp_path):
    bundle.run("--parts", "run")
    log = bundle.saved("log.txt")
    assert ("ran in ./bin/python" in log, "/tmp" in log, str(tmp_path) in log) == (
        True,
        False,
        False,
    )


def test_cudnn_is_found_in_a_pip_package(bundle, tmp_path):
    package = tmp_path / "site/nvidia/cudnn"
    (package / "lib").mkdir(parents=True)
    (package / "lib/libcudnn.so.9").touch()
    assert bundle.run("--parts", "cudnn", CUDNN=package) == (0, {"cudnn": "passed"})


@pytest.mark.parametrize(("start_ms", "pairs"), [("100", 40), ("8000", 12), ("30000", 12)])
def test_duels_are_sized_by_the_start_up_and_never_too_short_for_a_verdict(bundle, start_ms, pairs):
    assert bundle.run("--parts", "duels", START_MS=start_ms) == (0, {"duels": "passed"})
    assert f"duel --mode processes --pairs {pairs} " in bundle.stdout


def test_a_run_that_would_not_fit_is_quick_and_says_so(bundle):
    status, outcomes = bundle.run("--parts", "run", "--minutes", "1")
    assert (status, outcomes) == (0, {"run": "passed with --quick, for lack of time"})


@pytest.mark.parametrize(
    ("part", "settings", "outcome"),
    [
        ("run", {"RUN": "1"}, "FAILED: streamgauge run ended with status 1"),
        ("torch", {}, "not run: it needs PyTorch with CUDA"),
        ("torch", {"ABSENT": "none"}, "FAILED: the layer python was not measured"),
        ("cupy", {"NO_MODULE": "1", "ABSENT": "pybind11"}, "not run: it needs pybind11 3"),
        ("cupy", {"NO_MODULE": "1", "CMAKE": "1"}, "not run: it needs CMake"),
        ("duels", {"IDENTICAL": "faster"}, "FAILED: mode processes raised a false alarm"),
        ("duels", {"PLANTED": "same"}, "FAILED: mode processes misjudged a planted slowdown"),
        ("duels", {"PLANTED": "inconclusive"}, "inconclusive: no verdict was wrong"),
        ("duels", {"IDENTICAL": "inconclusive"}, "inconclusive: no verdict was wrong"),
    ],
)
def test_a_part_that_does_not_pass_says_why_and_does_not_stop_the_next(
    bundle, part, settings, outcome
):
    status, outcomes = bundle.run("--parts", f"{part},tests", **settings)
    assert (status, outcomes[part][: len(outcome)], outcomes["tests"]) == (1, outcome, "passed")


def test_without_gates_the_sanitizer_runs_the_rest_and_does_not_pass(bundle):
    _, outcomes = bundle.run("--parts", "sanitizer", GATES="2")
    assert outcomes["sanitizer"].startswith("partly run: gates do not work")
    assert bundle.stdout.count("sanitized with blocking launches: 1") == 2


def test_results_are_saved_after_every_part_and_after_ctrl_c(bundle, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    process = bundle.start("--parts", "run,cupy,tests", FIFO=fifo)
    fifo.read_text()  # returns once the second part is under way
    expected = {
        "run": "passed",
        "cupy": "not finished: the check was stopped",
        "tests": "not run: the check was stopped before it",
    }
    assert bundle.outcomes() == expected
    os.killpg(process.pid, signal.SIGINT)
    process.communicate()
    assert (process.returncode, bundle.outcomes()) == (130, expected)


@pytest.mark.slow
def test_a_part_that_hangs_is_stopped_in_time_and_the_rest_get_a_command(bundle, tmp_path):
    status, outcomes = bundle.run("--parts", "cupy,tests", "--minutes", "1", FIFO=tmp_path / "file")
    assert outcomes == {
        "cupy": "not finished: the time ran out during the tests of cupy",
        "tests": "passed",
    }
    assert (status, bundle.stdout.splitlines()[-2].split()[-2:]) == (1, ["--parts", "cupy"])


@pytest.mark.parametrize(
    "flags", [["--parts", "test"], ["--parts", ""], ["--minutes", "x"], ["-x"]]
)
def test_bad_usage_is_one_line(bundle, flags):
    assert (bundle.run(*flags), bundle.stderr.count("\n")) == ((2, None), 1)
