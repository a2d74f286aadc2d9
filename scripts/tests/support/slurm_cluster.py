"""A real Slurm cluster in a temporary folder: two loopback nodes, each with two fake GPUs."""

import contextlib
import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from streamgauge.child import Child

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=60
KillWait=1
{binding}
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr={address} CPUs=4 Gres=gpu:2 Port={ports[1]}
NodeName=n2 NodeHostname={host} NodeAddr={address} CPUs=4 Gres=gpu:2 Port={ports[2]}
PartitionName=all Nodes=n1,n2 Default=YES
"""


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        # Inherited variables could name a real cluster, or a job on one.
        inherited = ("SLURM", "SBATCH", "SRUN", "SALLOC", "CUDA_VISIBLE")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(inherited)}
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")

    def run(self, *command, **variables):
        return subprocess.run(
            list(map(str, command)),
            env=self.environment | variables,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def wait_until(self, ready):
        deadline = time.monotonic() + 60
        while not ready():
            if time.monotonic() > deadline:
                raise TimeoutError((self.folder / "daemons.log").read_text())
            time.sleep(0.1)


@contextlib.contextmanager
def started():
    with contextlib.ExitStack() as stack:
        # The path of pytest's temporary folder is too long for a socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        cluster = Cluster(folder)
        _configure(folder)

        def daemon(name, *flags):
            program = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
            assert program, "install slurmctld, slurmd, slurm-client and munge"
            setting = f"SLURM_CONF={folder}/slurm.conf"
            logged = ["sh", "-c", 'exec "$@" >>"$0" 2>&1', f"{folder}/daemons.log"]
            stack.callback(Child([*logged, "env", "-i", setting, program, *flags]).kill)

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        daemon("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        cluster.wait_until((folder / "munge.socket").exists)
        daemon("slurmctld", "-D")
        cluster.wait_until(lambda: cluster.run("scontrol", "ping").returncode == 0)
        for node in ("n1", "n2"):
            daemon("slurmd", "-D", "-N", node)
        cluster.wait_until(lambda: cluster.run("sinfo", "-Nho%t").stdout.split() == ["idle"] * 2)
        try:
            yield cluster
        finally:  # A job's slurmstepd would outlive its slurmd.
            cluster.run("scancel", "--partition=all")
            cluster.wait_until(lambda: not cluster.run("squeue", "--noheader").stdout)


def _configure(folder):
    folder.chmod(0o755)  # munged requires that every user can reach its socket.
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    for name in ("state", "n1", "n2"):
        (folder / name).mkdir()
    with contextlib.ExitStack() as stack:
        free = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = [each.getsockname()[1] for each in free]
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    # Slurm can listen only on the address of the host name, or on all addresses.
    address, binding = "127.0.0.1", ""
    with contextlib.suppress(OSError):
        if (own := socket.gethostbyname(socket.gethostname())).startswith("127."):
            address, binding = own, "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny"
    settings = CONFIGURATION.format(
        folder=folder, ports=ports, host=host, user=user, address=address, binding=binding
    )
    (folder / "slurm.conf").write_text(settings)
    for card in "01":
        (folder / f"gpu{card}").symlink_to(os.devnull)
    (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
