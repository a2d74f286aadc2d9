"""Runs `track` on a CSV file with a `value` column and optional `name` and `commit` columns.

The rows must be in commit order. Without a `commit` column, the commits are numbered from 0.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main(table: str, *flags: str) -> int:
    with Path(table).open() as file, tempfile.TemporaryDirectory() as folder:
        for n, row in enumerate(csv.DictReader(file)):
            date = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(60 * n))
            document = {
                "context": {"commit": row.get("commit", str(n)), "date": date},
                "benchmarks": [
                    {"name": row.get("name", "value"), "real_time": float(row["value"])}
                ],
            }
            Path(folder, f"{n}.json").write_text(json.dumps(document))
        return subprocess.call([sys.executable, "-m", "streamgauge", "track", folder, *flags])


if __name__ == "__main__":
    sys.exit(
        main(*sys.argv[1:]) if sys.argv[1:] else f"usage: {sys.argv[0]} CSV [FLAG OF track]..."
    )
