"""No case disappears or merges between a file and a verdict, whatever its name or format.

Each generated benchmark has a time of its own, by which the tests recognize it in the output.
"""

import csv
import gzip
import io
import json
import random
from dataclasses import dataclass

import pytest
from typer.testing import CliRunner

from streamgauge.cli import app

STEMS = ("sort", "f<int, 2>", 'say "µ"', "name", "a;b", "}]{")
ENDINGS = (
    *("", "", "", "/8", "#1", "/real_time", "/iterations:5", "/threads:2", "_fast"),
    *("_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"),
)
COUNTERS = (
    *("hits", "skipped", "skip_message", "error_occurred", "real_time", "cpu_time", "name", "Name"),
    *("iterations", "time_unit", "run_type", "family_index", "repetitions", "label"),
)
FORMATS = ("json", "json.gz", "old json", "csv", "semicolon csv")
COLUMNS = ("name", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second")
COLUMNS += ("items_per_second", "label", "error_occurred", "error_message")


@dataclass(frozen=True)
class Benchmark:
    name: str
    time: float
    iterations: int
    repetitions: int
    only_aggregates: bool


class Suite:
    """A set of benchmarks, of which `victim` can be made three times slower."""

    def __init__(self, seed, form):
        self.draw, self.form = random.Random(f"{seed} {form}"), form
        stems, endings = self.draw.sample(STEMS, 2), self.draw.sample(ENDINGS, 4)
        self.counters = self.draw.sample(COUNTERS, 3)
        self.benchmarks = [
            Benchmark(
                name=self.draw.choice(stems) + self.draw.choice(["", *endings]),
                time=100 * 1.5**index,
                iterations=9000 - 7 * index,
                repetitions=self.draw.choice((1, 1, 3)),
                only_aggregates=self.draw.random() < 0.3,
            )
            for index in range(10)
        ]
        self.victim = self.draw.choice(self.benchmarks)

    def write(self, folder, number, *, slow=False, **context):
        context |= {"date": f"2026-01-{number + 1:02}T12:00:00+00:00"}
        rows = [
            row
            for index, each in enumerate(self.benchmarks)
            for row in self._rows(index, each, 3 if slow and each is self.victim else 1)
        ]
        content = (self._csv if "csv" in self.form else self._json)(rows, context).encode()
        folder.mkdir(exist_ok=True)
        path = folder / f"{number}.{self.form.split()[-1]}"
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)

    def _rows(self, index, benchmark, factor):
        """Yields the rows as Google Benchmark reports them."""
        time = benchmark.time * factor * self.draw.gauss(1, 0.003)
        count = benchmark.repetitions
        aggregates = {"mean": time, "median": time, "stddev": 0.1} if count > 1 else {}
        repetitions = [] if aggregates and benchmark.only_aggregates else [("", time)] * count
        for kind, value in [*repetitions, *aggregates.items()]:
            row = {"name": f"{benchmark.name}_{kind}" if kind else benchmark.name}
            if self.form.startswith("json"):
                row |= {"family_index": index, "per_family_instance_index": 0}
                row |= {"run_name": benchmark.name, "repetitions": count}
                row |= {"run_type": "aggregate" if kind else "iteration"}
                row |= {"aggregate_name": kind} if kind else {}
            row["iterations"] = count if kind and self.form != "old json" else benchmark.iterations
            yield row | {"real_time": value, "cpu_time": value, "time_unit": "ns"}

    def _json(self, rows, context):
        """The counters follow the other keys, even if that repeats a key."""
        counters = "".join(f', "{name}": 1.0e+00' for name in self.counters)
        objects = ",\n".join(f"{json.dumps(row)[:-1]}{counters}}}" for row in rows)
        return f'{{"context": {json.dumps(context)}, "benchmarks": [{objects}]}}'

    def _csv(self, rows, context):
        out = io.StringIO()
        print(context.pop("date"), *(f"{k}: {v}" for k, v in context.items()), sep="\n", file=out)
        writer = csv.writer(out, delimiter=";" if "semicolon" in self.form else ",")
        writer.writerow([*COLUMNS, *self.counters])
        writer.writerows([*map(row.get, COLUMNS), *(1 for _ in self.counters)] for row in rows)
        return out.getvalue()


@pytest.fixture(params=[(n, f) for n in range(8) for f in FORMATS], ids=lambda p: f"{p[1]} {p[0]}")
def suite(request):
    return Suite(*request.param)


def gate(*arguments):
    words = [*map(str, arguments), "--format=json", "--fail-on-regression"]
    done = CliRunner().invoke(app, words, catch_exceptions=False)
    assert done.exit_code == 1, done.stderr
    return json.loads(done.stdout)


def near(times):
    return pytest.approx(times, rel=0.02)


def test_compare(suite, tmp_path):
    for number in range(3):
        suite.write(tmp_path / "base", number)
        suite.write(tmp_path / "new", number, slow=True)
    rows = gate("compare", tmp_path / "base", tmp_path / "new")["rows"]
    assert sorted(row["base_ns"] for row in rows) == near([b.time for b in suite.benchmarks])
    assert [row["verdict"] for row in rows] == ["slower"] + ["same"] * 9
    assert rows[0]["base_ns"] == near(suite.victim.time)
    assert suite.victim.name.startswith(rows[0]["name"].partition("#")[0].partition("/")[0])


def test_track(suite, tmp_path):
    for number in range(16):
        suite.write(tmp_path, number, slow=number == 15, commit=f"c{number}")
    cases = gate("track", tmp_path)["newest"]["cases"]
    assert len({case["name"] for case in cases}) == len(cases) == 10
    assert [case["outcome"] for case in cases].count("slower") == 1


def test_fleet(suite, tmp_path):
    for number in range(6):
        suite.write(tmp_path, number, slow=number == 2, host_name=f"node{number}")
    found = gate("fleet", tmp_path)
    assert [group["cases"] for group in found["groups"]] == [10]
    assert [(each["node"], each["typical_ns"]) for each in found["outliers"]] == [
        ("node2", near(suite.victim.time))
    ]
