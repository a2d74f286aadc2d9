"""Folders of results with synthetic times, for the tests of `track` and `fleet`."""

import datetime
import hashlib
import json
import random

from result_documents import row, text
from typer.testing import CliRunner

from streamgauge.cli import app

MACHINE = {"device": "cuda:0", "device_name": "H100", "cpu_model": "Xeon", "driver_version": "550"}


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def noisy(levels, noise=0.01, seed=0):
    draw = random.Random(seed)
    return [level * draw.lognormvariate(0, noise) for level in levels]


def store(folder, number, times, *, more=(), top=None, **context):
    """Stores a run of commit `number`. The file name does not reveal the order of the runs."""
    date = datetime.datetime(2026, 1, 1) + datetime.timedelta(hours=number)
    facts = MACHINE | {"commit": sha(number), "date": f"{date:%Y-%m-%dT%H:%M:%S}+00:00"} | context
    content = text([*(row(name, ns) for name, ns in times.items()), *more], top=top, **facts)
    path = folder / f"{sha(content)[:12]}.json"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def history(folder, times, start=0, **context):
    """Stores one run per time, with the single case `a`."""
    return [store(folder, start + i, {"a": ns}, **context) for i, ns in enumerate(times)]


def check(status):
    return {"checks": [{"id": "fifo", "subject": "device", "status": status}]}


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def reported(*arguments):
    """Returns the exit status with --fail-on-regression, and the JSON output."""
    done = invoke(*arguments, "--format", "json", "--fail-on-regression")
    return done.exit_code, json.loads(done.stdout)
