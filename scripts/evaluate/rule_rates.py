"""Measures how often a default check catches each fault that shows only under load or rarely.

Each trial runs only the rule that must catch the fault, so a whole check does at least as well.
"""

import argparse
import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FAULTS = ROOT / "runtime" / "plugins" / "tests" / "load_faults.cpp"


def is_caught(build: Path, fault: str, seed: int) -> bool:
    command = [
        str(build / "bin" / "streamgauge-check"),
        f"--plugin={build}/testing/faulty_plugin.so",
        f"--filter=^{fault.partition('/')[0]}$",
    ]
    environment = os.environ | {"STREAMGAUGE_FAULT": fault, "STREAMGAUGE_FAULT_SEED": str(seed)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"the check of {fault} could not run: {done.stderr}")
    return done.returncode == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--trials", type=int, default=20)
    options = parser.parse_args()
    print("| Rule and fault | Caught |\n|---|---|")
    for fault in re.findall(r'\bis\("(.+?)"\)', FAULTS.read_text()):
        caught = sum(is_caught(options.build, fault, seed) for seed in range(options.trials))
        print(f"| `{fault}` | {caught} of {options.trials} |", flush=True)


if __name__ == "__main__":
    main()
