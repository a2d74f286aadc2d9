"""Kills runs that share one folder at random times, and checks that their files are complete."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from streamgauge.results.read import load


def is_complete(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())  # streamgauge's reader would accept a truncated file.
    except ValueError:
        return False
    return all(case.samples for case in load(path).cases.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [sys.executable, "-m", "streamgauge", "run", "--device=host", "--no-check"]
        command += ["--quick", "--filter=floor/atomic", "--processes=100000", f"--output={folder}"]
        writers = [
            subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(options.writers)
        ]
        try:
            while len(list(folder.glob("*.json"))) < len(writers):
                if any(writer.poll() is not None for writer in writers):
                    raise SystemExit(f"a writer exited before it was killed: {' '.join(command)}")
                time.sleep(0.05)
            for writer in writers:
                time.sleep(rng.uniform(0, 0.3))
                writer.kill()
        finally:
            for writer in writers:
                writer.kill()
                writer.wait()
        files, partial = list(folder.glob("*.json")), len(list(folder.glob(".*.tmp")))
        complete = sum(map(is_complete, files))
    print(
        f"{len(writers)} writers killed, {partial} during a write: "
        f"{complete} of {len(files)} files are complete"
    )
    sys.exit(complete != len(writers))


if __name__ == "__main__":
    main()
