"""Starts runs that share one folder, kills each at a random moment, and reads what they left."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from streamgauge.results.read import load


def is_whole(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())  # our own reader would forgive a cut file
    except ValueError:
        return False
    return all(case.samples for case in load(path).cases.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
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
                    raise SystemExit(f"a writer ended by itself: {' '.join(command)}")
                time.sleep(0.05)
            for writer in writers:
                time.sleep(chance.uniform(0, 0.3))
                writer.kill()
        finally:
            for writer in writers:
                writer.kill()
                writer.wait()
        files, cut = list(folder.glob("*.json")), len(list(folder.glob(".*.tmp")))
        whole = sum(map(is_whole, files))
    print(f"{len(writers)} writers killed, {cut} in mid-write: {whole} of {len(files)} files whole")
    sys.exit(whole != len(writers))


if __name__ == "__main__":
    main()
