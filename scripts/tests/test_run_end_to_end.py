"""`run`, `report`, `check` and `devices` with the real binaries."""

import json
import subprocess
import sys
from pathlib import Path

from streamgauge.measure import binaries
from streamgauge.render.answers import QUESTIONS
from streamgauge.render.subject import subjects
from streamgauge.results.read import load


def streamgauge(*arguments):
    command = [sys.executable, "-m", "streamgauge", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_run_answers_every_question(tmp_path):
    done = streamgauge("run", "--device=host", "--quick", "--processes=2", "--output", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert Path(done.stdout.splitlines()[-1]) == tmp_path / "index.html"
    (stored,) = tmp_path.glob("*.json")
    (subject,) = subjects([load(stored)])
    assert {time.count for time in subject.times.values()} == {2}
    assert subject.fact("cpu_model")
    page = (tmp_path / "index.html").read_text()
    for question in QUESTIONS:
        sentence = question.answer(subject).sentence
        assert not sentence.startswith("Unknown")
        assert sentence in page
    families = {name.partition("/")[0] for name in subject.times}
    assert families | {"timing-error"} <= {svg.stem for svg in tmp_path.glob("*.svg")}


def test_files_of_the_bare_binary_make_a_report(tmp_path):
    for device in ("host", "immediate"):
        flags = [f"--device={device}", "--filter=query/stream", "--benchmark_min_time=0.001"]
        flags.append(f"--benchmark_out={tmp_path / device}.json")
        subprocess.run([binaries.find(binaries.BENCH), *flags], check=True, capture_output=True)
    assert streamgauge("report", tmp_path, "--output", tmp_path / "out").returncode == 0
    markdown = (tmp_path / "out/report.md").read_text()
    assert "**host:0, immediate:0: CPU threads, not a GPU.**" in markdown
    assert any("query/stream/busy" in row and "| skipped |" in row for row in markdown.split("\n"))


def test_an_absent_gpu_is_an_error_and_no_fallback(tmp_path):
    done = streamgauge("run", "--device=cuda:99", "--output", tmp_path / "out")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "cuda" in done.stderr.lower()
    assert not (tmp_path / "out").exists()


def test_devices_lists_the_cpu_back_ends():
    rows = streamgauge("devices").stdout.splitlines()
    assert {"host:0", "host:1", "immediate:0"} <= {r.split()[0] for r in rows if "not a GPU" in r}


def test_check_gives_the_rules_that_were_asked_for():
    done = streamgauge("check", "--device=host", "--format=json", "--filter=query")
    assert done.returncode == 0, done.stderr
    rules = [check["id"] for check in json.loads(done.stdout)["checks"]]
    assert rules
    assert all("query" in rule for rule in rules)
