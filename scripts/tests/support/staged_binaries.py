"""Installs fake_binary.py under the names of the real binaries, and reads its log."""

import json
import os
import select
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "streamgauge"]
CASES = ["a/one", "a/two", "a/three"]


class Stage:
    def __init__(self, folder, **script):
        self.folder = folder
        self.bench = str(folder / "streamgauge-bench")
        folder.mkdir()
        source = Path(__file__).with_name("fake_binary.py").read_text()
        for name in ("streamgauge-bench", "streamgauge-check"):
            (folder / name).write_text(f"#!{sys.executable} -IS\n{source}")
            (folder / name).chmod(0o755)
        defaults = {"cases": CASES, "skip": {}, "faults": {}, "protocol": 1}
        defaults["checks"] = [{"id": "order.fifo", "subject": "device", "status": "pass"}]
        (folder / "script.json").write_text(json.dumps(defaults | script))
        (folder / "log").touch()
        os.mkfifo(folder / "gate")

    @property
    def log(self):
        return [line.split() for line in (self.folder / "log").read_text().splitlines()]

    def wait_for_gate(self):
        gate = os.open(self.folder / "gate", os.O_RDONLY | os.O_NONBLOCK)
        assert select.select([gate], [], [], 60)[0], "the gated case was never reached"
        assert os.read(gate, 100) == b"reached"
        os.close(gate)

    def survivors(self):
        return [pid for pid, _ in self.log if not has_ended(int(pid))]


def has_ended(pid):
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    ended = select.select([handle], [], [], 10)[0]  # a kill takes effect a moment later
    os.close(handle)
    return bool(ended)
