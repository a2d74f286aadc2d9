"""`srun streamgauge run` and the sbatch example, on real Slurm."""

import os
import shlex
import shutil
import sys
import sysconfig
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import slurm_cluster
from staged_binaries import Stage

from streamgauge.measure import binaries
from streamgauge.results.read import load

pytestmark = pytest.mark.slurm

ROOT = Path(__file__).parents[3]
RUN = [sys.executable, "-m", "streamgauge", "run", "--quick", "--processes=2"]
EVERY_GPU = [("n1", "0"), ("n1", "1"), ("n2", "0"), ("n2", "1")]


@pytest.fixture(scope="module")
def cluster():
    with slurm_cluster.started() as running:
        yield running


def context_values(folder, *keys):
    return sorted(tuple(load(path).context[key] for key in keys) for path in folder.glob("*.json"))


def submit(cluster, folder, python, succeeds=True):
    """Submits examples/fleet.sbatch with a bundle of the programs in `folder`/bin."""
    shutil.copy(ROOT / "scripts/launcher", folder / "bin/streamgauge")
    with tarfile.open(folder / "bundle.tar.gz", "w:gz") as bundle:
        bundle.add(folder / "bin", "streamgauge/bin")
        bundle.add(ROOT / "scripts/streamgauge", "streamgauge/scripts/streamgauge")
    done = cluster.run(
        *("sbatch", "--wait", "--nodes=2", "--ntasks-per-node=2", f"--output={folder}/log"),
        *(ROOT / "examples/fleet.sbatch", folder / "bundle.tar.gz", folder / "out"),
        PYTHON=python,
        STREAMGAUGE_BIN="",
    )
    assert (done.returncode == 0) == succeeds, done.stderr + (folder / "log").read_text()
    assert not list((folder / "out").glob(".*"))


def test_the_real_binary_stays_on_its_cores_and_nodes_share_a_folder(cluster, tmp_path):
    core = max(os.sched_getaffinity(0))  # The task/none plugin does not bind, so use taskset.
    flags = ["--no-check", "--filter=query/stream", f"--output={tmp_path}"]
    done = cluster.run("srun", "--nodes=2", "taskset", "--cpu-list", core, *RUN, *flags)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("warning: on one core") == 2
    found = context_values(tmp_path, "host_name", "device", "cpu_affinity")
    assert found == [(node, "host:0", str(core)) for node in ("n1", "n2")]
    assert len(list(tmp_path.glob("*/index.html"))) == 2


@pytest.mark.parametrize("gpus", ["--gpus-per-task=1", "--gpus-per-node=2"])
def test_each_gpu_is_measured_by_one_task(cluster, tmp_path, gpus):
    stage = Stage(tmp_path / "bin", gpus=2)
    tasks = ["--nodes=2", "--ntasks-per-node=2", gpus]
    done = cluster.run("srun", *tasks, *RUN, f"--output={tmp_path}", STREAMGAUGE_BIN=stage.folder)
    assert done.returncode == 0, done.stderr
    assert context_values(tmp_path, "host_name", "card") == EVERY_GPU
    assert len(list(tmp_path.glob("*/index.html"))) == 4


def test_tasks_started_from_an_interactive_shell_take_their_own_gpus(cluster, tmp_path):
    stage = Stage(tmp_path / "bin", gpus=2)
    tasks = ["srun", "--overlap", "--nodes=2", "--ntasks-per-node=2", "--gpus-per-node=2"]
    inside = [[*RUN, f"--output={tmp_path}/shell"], [*tasks, *RUN, f"--output={tmp_path}/tasks"]]
    script = ['test "$SLURM_PROCID" = 0 || exit 0', *map(shlex.join, inside)]
    shell = [*tasks, "--pty", "sh", "-ec", "\n".join(script)]
    in_terminal = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    done = cluster.run(*in_terminal, *shell, STREAMGAUGE_BIN=stage.folder)
    assert context_values(tmp_path / "tasks", "host_name", "card") == EVERY_GPU, done.stdout
    assert [path.name for path in tmp_path.glob("shell/*.json")] == ["cuda-0.json"]


def test_the_example_measures_every_gpu_and_writes_a_fleet_report(cluster, tmp_path):
    stage = Stage(tmp_path / "bin", gpus=2)
    python = tmp_path / "python"  # It has the dependencies, but not streamgauge itself.
    path = f"$PYTHONPATH:{sysconfig.get_path('purelib')}"
    python.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {sys.executable} -S "$@"\n')
    python.chmod(0o755)
    submit(cluster, tmp_path, python)
    assert context_values(tmp_path / "out", "host_name", "card") == EVERY_GPU
    assert (tmp_path / "out/fleet/index.html").exists()
    assert not stage.log  # Only the copy in the bundle ran.


def test_the_example_works_without_python(cluster, tmp_path):
    (tmp_path / "bin").mkdir()
    real = f'{binaries.find(binaries.BENCH)} --device=host --filter=floor/atomic "${{@:2}}"'
    (tmp_path / "bin/streamgauge-bench").write_text(f"#!/bin/bash\nexec {real}\n")
    (tmp_path / "bin/streamgauge-bench").chmod(0o755)
    submit(cluster, tmp_path, "false")
    files = [path.name.partition("-")[0] for path in (tmp_path / "out").iterdir()]
    assert sorted(files) == ["n1"] * 10 + ["n2"] * 10
    assert context_values(tmp_path / "out", "CUDA_VISIBLE_DEVICES") == [("0",)] * 10 + [("1",)] * 10


def test_the_example_outlives_a_node_that_fails(cluster, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/streamgauge-bench").write_text(
        f"#!/bin/bash\ncd {tmp_path}\ntouch started-$SLURM_PROCID\n"
        "until [[ -e down && $SLURMD_NODENAME == n1 ]]; do sleep 0.1; done\n"
        'sleep 0.5\ntouch "${3#*=}"\n'
    )
    (tmp_path / "bin/streamgauge-bench").chmod(0o755)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(submit, cluster, tmp_path, "false", succeeds=False)
        cluster.wait_until(lambda: len(list(tmp_path.glob("started-*"))) == 4)
        cluster.run("scontrol", "update", "NodeName=n2", "State=down", "Reason=test")
        (tmp_path / "down").touch()
        try:
            job.result()
        finally:
            cluster.run("scontrol", "update", "NodeName=n2", "State=resume")
    assert [path.name[:2] for path in (tmp_path / "out").iterdir()] == ["n1"] * 10
