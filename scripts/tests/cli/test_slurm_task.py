"""`streamgauge run` with the environment variables that Slurm sets for a task."""

import os
import pty

import pytest
from staged_binaries import Stage
from typer.testing import CliRunner

from streamgauge.cli import app
from streamgauge.measure.devices import DeviceInfo, Inventory
from streamgauge.measure.slurm import current_task
from streamgauge.results.read import load


def variables(**slurm):
    usual = {"JOB_ID": 7, "STEP_ID": 0, "PROCID": 3, "NODEID": 2, "STEP_TASKS_PER_NODE": "1(x2),2"}
    return {"SLURMD_NODENAME": "n3"} | {f"SLURM_{k}": str(v) for k, v in (usual | slurm).items()}


@pytest.fixture
def run(tmp_path, monkeypatch):
    def invoke(gpus, *flags, **slurm):
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        stage = Stage(tmp_path / "bin", gpus=gpus)
        environment = variables(**slurm) | {"STREAMGAUGE_BIN": str(stage.folder)}
        arguments = ["run", "--processes=1", f"--output={tmp_path}/out", *flags]
        return CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False)

    return invoke


@pytest.mark.parametrize(
    ("visible", "slurm", "own"),
    [
        (1, {"GPUS_ON_NODE": 2, "LOCALID": 1}, [0]),
        (2, {"GPUS_ON_NODE": 4, "LOCALID": 1}, [0, 1]),
        (4, {"GPUS_ON_NODE": 4, "LOCALID": 1}, [1, 3]),
        (4, {"GPUS_ON_NODE": 4, "NODEID": 1}, [0, 1, 2, 3]),
        (2, {"STEP_GPUS": "2,3"}, [0]),
        (4, {}, []),
    ],
)
def test_a_task_takes_its_own_gpus(visible, slurm, own):
    inventory = Inventory(tuple(DeviceInfo(f"cuda:{n}", "", False) for n in range(visible)), (), "")
    assert current_task(variables(**slurm)).gpus(inventory) == [f"cuda:{n}" for n in own]


def test_a_gpu_that_opencl_also_lists_is_assigned_once():
    names = ["cuda:0", "cuda:1", "opencl:0", "opencl:1"]
    inventory = Inventory(tuple(DeviceInfo(name, "", False) for name in names), (), "cuda:0")
    assert current_task(variables(GPUS_ON_NODE=2, LOCALID=1)).gpus(inventory) == ["cuda:1"]


def test_device_all_selects_the_gpus_of_the_task_and_the_cpu(run, tmp_path):
    assert run(2, "--device=all", GPUS_ON_NODE=2, LOCALID=1).exit_code == 0
    names = sorted(path.name for path in tmp_path.glob("out/*.json"))
    assert names == ["n3-7-0-3-cuda-1.json", "n3-7-0-3-host-0.json"]


def test_only_steps_and_arrays_are_tasks():
    assert current_task({"SLURM_JOB_ID": "7"}) is None
    assert current_task({"SLURM_JOB_ID": "8", "SLURM_ARRAY_TASK_ID": "1"}).id == "8.batch.0"


def test_an_interactive_shell_is_not_a_task_but_what_its_srun_starts_is(monkeypatch, tmp_path):
    first, fourth = (variables(PTY_PORT=1, PROCID=rank) for rank in (0, 3))
    ends = pty.openpty()
    monkeypatch.setattr(os, "ctermid", lambda: os.ttyname(ends[1]))
    assert (current_task(first), current_task(fourth).id) == (None, "7.0.3")
    for end in ends:
        os.close(end)
    monkeypatch.setattr(os, "ctermid", lambda: str(tmp_path / "no terminal"))
    assert current_task(first).id == "7.0.0"


def test_a_task_without_gpus_ignores_visible_gpus_and_has_unique_file_names(run, tmp_path):
    done = run(2)
    assert "Slurm gave this task no GPU" in done.stderr
    assert done.stdout.splitlines()[-1] == f"{tmp_path}/out/n3-7-0-3/index.html"
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"n3-7-0-3", "n3-7-0-3-host-0.json"}
    context = load(tmp_path / "out/n3-7-0-3-host-0.json").context
    assert (context["host_name"], context["slurm_task"]) == ("n3", "7.0.3")


@pytest.mark.parametrize(
    ("gpus", "flags", "given", "cause"),
    [
        (0, [], 2, "Slurm gave n3 a GPU, but none is usable (cuda: no driver)"),
        (1, [], 1, "more tasks (2) than GPUs (1)"),
        (2, ["--device=cuda"], 2, "cuda:0 belongs to another task"),
    ],
)
def test_an_unusable_gpu_assignment_is_rejected_before_any_work(
    run, tmp_path, gpus, flags, given, cause
):
    done = run(gpus, *flags, GPUS_ON_NODE=given, LOCALID=1)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()
