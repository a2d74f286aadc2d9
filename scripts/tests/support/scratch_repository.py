"""A Git repository in which each commit sets the times that fake_benchmark.py reports."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

FAKE = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("fake_benchmark.py"))])
GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_{what}": "x" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
}


class Scratch:
    def __init__(self, root):
        self.root = root
        self.commits = []
        self.flags = ["--repo", str(root), "--build", "sh build.sh", "--bench", "sh built"]
        root.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        command = ["git", "-C", self.root, *arguments]
        return subprocess.check_output(command, env=os.environ | GIT_SETTINGS, text=True).strip()

    def commit(self, times, build="cp bench.sh built", **script):
        """`times` is one time or a mapping from case to time. A `kind` enables --serve."""
        times = times if isinstance(times, dict) else {"a": times}
        script |= {"times": times, "side": "", "log": os.devnull}
        (self.root / "bench.sh").write_text(f'exec {FAKE} {shlex.quote(json.dumps(script))} "$@"')
        (self.root / "build.sh").write_text(build)
        self.git("add", "bench.sh", "build.sh")
        self.git("commit", "--quiet", "--allow-empty", f"--message=Commit {len(self.commits)}")
        self.commits.append(self.git("rev-parse", "HEAD"))
        return self.commits[-1]

    def fingerprint(self):
        """Returns the content of every file, including those in .git."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files}
