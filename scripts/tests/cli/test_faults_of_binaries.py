"""How the real binaries, alone and under the CLI, handle a failing file, stream or device."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from built import BUILD, needs_cuda_build, run
from invented_histories import invoke
from staged_binaries import has_ended

from streamgauge.measure.run import Run
from streamgauge.measure.run_schedule import QUICK
from streamgauge.results.read import load

BENCH, CHECK = (BUILD / "bin" / f"streamgauge-{name}" for name in ("bench", "check"))
SHORT_RUN = ["--device=host", "--filter=^query/stream", "--benchmark_min_time=0.001"]
BOTH = {"query/stream/idle", "query/stream/busy"}


def measured_cases(file):
    json.loads(file.read_text())
    return {name for name, case in load(file).cases.items() if case.samples}


@pytest.mark.parametrize("form", ["json", "csv", "console"])
def test_a_result_that_does_not_fit_on_the_disk_is_an_error(form):
    flags = ["--benchmark_out=/dev/full", f"--benchmark_out_format={form}"]
    done = run("streamgauge-bench", *SHORT_RUN, *flags)
    assert done.returncode == 2
    assert "cannot write to '/dev/full'" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "command", [[BENCH, *SHORT_RUN], [CHECK, "--device=host", "--filter=fifo"]]
)
def test_a_full_standard_output_is_an_error(command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("cannot write to standard output\n")


def test_the_result_file_is_written_despite_a_closed_pipe(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [BENCH, *SHORT_RUN, f"--benchmark_out={tmp_path}/out.json"]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 2
    os.close(writer)
    assert measured_cases(tmp_path / "out.json") == BOTH


def test_closed_standard_streams_do_not_corrupt_the_result_file(tmp_path):
    flags = [*SHORT_RUN, f"--benchmark_out={tmp_path}/out.json"]
    subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "-", BENCH, *flags], check=True)
    assert measured_cases(tmp_path / "out.json") == BOTH


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_benchmark_has_written_its_finished_rows(tmp_path, number):
    flags = ["--device=host", "--benchmark_min_time=0.05", f"--benchmark_out={tmp_path}/out.json"]
    command = ["env", "--default-signal", BENCH, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        rows = (line for line in process.stdout if b"manual_time" in line)
        first, _ = next(rows), next(rows)
        process.send_signal(number)
    assert process.returncode == -number
    assert load(tmp_path / "out.json").cases[first.decode().partition("/iter")[0]].samples


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_checker_also_ends_its_worker(number):
    endless = [CHECK, "--device=host", "--filter=random", "--operations=1000000000"]
    with subprocess.Popen(endless) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not (workers := children.read_text().split()):
            assert process.poll() is None
            os.sched_yield()
        process.send_signal(number)
    assert process.returncode == -number
    assert has_ended(int(workers[0]))


@needs_cuda_build
class TestCudaError:
    """In each process, the fifth call of cudaEventQuery fails."""

    FAILING = ("env", "STAND_IN_FAIL=cudaEventQuery 5 999", str(BUILD / "testing/stand-in-bench"))
    CASES = "^query/(stream/idle|event/complete)"

    def test_fails_only_the_affected_case_of_a_run(self, tmp_path):
        device_run = Run("cuda", QUICK, programs=[self.FAILING], pattern=self.CASES)
        list(device_run.measure(tmp_path))
        cases = load(device_run.file.path).cases
        assert len(cases["query/stream/idle"].samples) == 3
        assert not cases["query/event/complete"].samples
        assert "cudaEventQuery failed" in cases["query/event/complete"].errors[0]

    def test_is_a_regression_in_a_duel(self):
        healthy, failing = self.FAILING[-1], "{} '{}' {}".format(*self.FAILING)
        flags = ["--filter", self.CASES, "--pairs=8", "--format=json", "--fail-on-regression"]
        done = invoke("duel", healthy, failing, *flags)
        rows = {row["name"]: row for row in json.loads(done.stdout)["rows"]}
        assert (done.exit_code, rows["query/event/complete"]["reason"]) == (1, "newly fails")
        assert rows["query/stream/idle"]["ratio"]
