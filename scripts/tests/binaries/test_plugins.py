"""Tests loading plugins, and that correct plugins pass the rules while faulty ones fail them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from built import BUILD, ROOT, check, run, with_status

from streamgauge.results.read import load

BUNDLED = BUILD / "lib" / "streamgauge"
FAULTY = f"--plugin={BUILD}/testing/faulty_plugin.so"  # runtime/plugins/tests/faulty_plugin.cpp
PROGRAMS = ["streamgauge-bench", "streamgauge-check"]
FEW = ["--operations=1000", "--effort=0.05"]


def listing(*arguments, program=BUILD / "bin" / "streamgauge-bench", cwd=None, **environment):
    command = [program, "--list-devices", *arguments]
    found = json.loads(subprocess.check_output(command, cwd=cwd, env=os.environ | environment))
    return (
        [each["device"] for each in found["devices"]],
        {each["backend"]: each["reason"] for each in found["unavailable"]},
        found["default"],
    )


def passing_rules(*arguments, **environment):
    """Asserts that no rule fails. Returns the passed rules, and the reason for each skipped one."""
    status, rules = check("streamgauge-check", *FEW, *arguments, **environment)
    assert (status, with_status(rules, "fail", "inconclusive")) == (0, {})
    assert all(with_status(rules, "skip").values())
    return set(with_status(rules, "pass")), with_status(rules, "skip")


def error_message(program, *arguments, **environment):
    done = run(program, *arguments, **environment)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr


def test_example_passes_every_rule_that_host_passes_except_priorities():
    passed, _ = passing_rules("--device=example")
    assert passing_rules("--device=host")[0] - passed == {"prio.kept", "prio.waits"}


def test_older_table_with_only_the_core_skips_the_rest_and_says_why():
    passed, skipped = passing_rules(FAULTY, STREAMGAUGE_FAULT="core-only")
    assert {"wait.orders", "fresh.query", "device.sync", "random.programs"} <= passed
    assert skipped["time.unit"] == "the plugin has no event_elapsed"
    assert skipped["copy.order"] == "the plugin has no allocate"
    assert skipped["xdev.wait"] == "it needs two devices"


def test_longer_table_of_the_same_version_loads():
    assert passing_rules(FAULTY, "--filter=time.unit", STREAMGAUGE_FAULT="longer")[0] == {
        "time.unit"
    }


def test_host_functions_do_not_emulate_copies_on_a_gpu():
    _, skipped = passing_rules(FAULTY, "--filter=copy.order", STREAMGAUGE_FAULT="gpu")
    assert "the host cannot reach a GPU's memory" in skipped["copy.order"]


@pytest.mark.parametrize(
    ("fault", "rule", "words"),
    [
        ("stream-always-done", "stream.query", "it is done"),
        ("stream-sync-returns-early", "stream.sync", "expected: the "),
        ("wait-does-nothing", "wait.orders", "expected: F is pending"),
        ("events-always-complete", "event.query", "it is done"),
        ("event-sync-returns-early", "event.sync", "expected: the "),
        ("device-sync-returns-early", "device.sync", "expected: the "),
        ("query-fails", "stream.fresh", "faulty's stream_query failed with error 5: Input/output"),
        ("sync-says-pending", "fresh.sync", "event_synchronize returned SG_PENDING"),
        ("records-anywhere", "xdev.record", "it succeeded"),
        ("elapsed-of-anything", "time.unrecorded", "it succeeded"),
        ("copy-does-nothing", "copy.async", "every byte is 2"),
        ("gate-does-nothing", "stream.query-running", "it never started"),
        ("priority-forgotten", "prio.kept", "it has 0"),
        ("blocking-ignored", "legacy.waits", "expected: "),
    ],
)
def test_the_runtime_does_not_hide_a_fault_from_the_rules(fault, rule, words):
    patience = 0.5 if fault == "gate-does-nothing" else 4
    arguments = [FAULTY, f"--filter=^{rule}$", f"--patience={patience}"]
    status, rules = check("streamgauge-check", *arguments, STREAMGAUGE_FAULT=fault)
    assert status == 1
    assert words in with_status(rules, "fail")[rule]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("newer", "written for version 2 of plugin.h"),
        ("no-table", "returned null"),
        ("no-version", "set that to SG_PLUGIN_VERSION"),
        ("no-size", "cannot have 0 bytes"),
        ("torn-size", "set its size to sizeof(sg_plugin)"),
        ("no-name", "its name"),
        ("path-as-name", "its name"),
        ("named-host", "another back end is named 'host'"),
        ("no-queries", "lacks stream_query, event_query;"),
        ("no-release", "lacks release;"),
        ("no-driver", "device_count failed with error 19: No such device"),
        ("no-device", "faulty has no device here"),
    ],
)
def test_an_invalid_table_gives_a_one_line_error(program, fault, words):
    assert words in error_message(program, FAULTY, STREAMGAUGE_FAULT=fault)


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_invalid_file_gives_a_one_line_error(program, tmp_path):
    (tmp_path / "text.so").write_text("not a library\n" * 10)
    (tmp_path / "cut.so").write_bytes((BUNDLED / "example.so").read_bytes()[:5000])
    whole = (BUNDLED / "example.so").read_bytes()
    (tmp_path / "other.so").write_bytes(whole.replace(b"streamgauge_plugin", b"streamgauge_nothin"))
    for name, words in [
        ("absent.so", "No such file"),
        (".", "not a file"),
        ("text.so", "invalid ELF header"),
        ("cut.so", "is truncated"),
        ("other.so", "no symbol streamgauge_plugin"),
    ]:
        line = error_message(program, f"--plugin={tmp_path}/{name}")
        assert f"'{tmp_path}/{name}'" in line
        assert words in line


def test_checker_survives_a_plugin_that_crashes_as_it_loads():
    assert "crashed" in error_message("streamgauge-check", FAULTY, STREAMGAUGE_FAULT="crash")


def test_only_a_plugin_that_is_given_becomes_the_default():
    devices, _, default = listing()
    assert {"example:0", "example:1"} <= set(devices)
    assert default in ("host:0", "cuda:0")
    devices, _, default = listing(FAULTY, f"--plugin={BUNDLED}/example.so")
    assert (default, devices.count("example:0")) == ("faulty:0", 1)


@pytest.fixture
def moved(tmp_path):
    """A prefix that holds streamgauge-bench, and an empty folder for plugins."""
    for folder in ("bin", "lib/streamgauge"):
        (tmp_path / "moved here" / folder).mkdir(parents=True)
    shutil.copy(BUILD / "bin" / "streamgauge-bench", tmp_path / "moved here" / "bin")
    return tmp_path / "moved here"


def test_bundled_plugins_are_found_beside_the_program_and_never_in_the_working_directory(moved):
    program = moved / "bin" / "streamgauge-bench"
    for folder in (BUILD, BUILD / "bin", BUNDLED):
        assert "example:0" not in listing(program=program, cwd=folder)[0]
    shutil.copy(BUNDLED / "example.so", moved / "lib" / "streamgauge")
    shutil.copy(BUNDLED / "example.so", moved / "lib" / "streamgauge" / "misnamed.so")
    (moved.parent / "link").symlink_to(program)
    devices, unavailable, _ = listing(program=moved.parent / "link")
    assert "example:0" in devices
    assert "is named 'example'" in unavailable["misnamed"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def test_installed_programs_find_their_plugins(prefix):
    assert "example:0" in listing(program=prefix / "bin" / "streamgauge-bench")[0]


@pytest.mark.parametrize("language", ["c99", "c11", "c++11", "c++20"])
def test_the_header_compiles_on_its_own(prefix, language):
    header = prefix / "include" / "streamgauge" / "plugin.h"
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-std={language}"]
    subprocess.run(["cc", *strict, "-x", language.rstrip("0123456789"), header], check=True)


def test_example_builds_outside_the_tree_and_replaces_the_bundled_one(prefix, tmp_path):
    source = (ROOT / "runtime" / "plugins" / "example" / "example.cpp").read_text()
    (tmp_path / "example.cpp").write_text(source.replace("*count = 2;", "*count = 3;"))
    command = re.search(r"^// +(c\+\+ .*)", source, re.MULTILINE)[1].replace("PREFIX", str(prefix))
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    plugin = f"--plugin={tmp_path}/example.so"
    assert "wait.orders" in passing_rules(plugin, "--device=example:2", "--filter=^wait")[0]


def test_the_manual_leads_from_an_empty_file_to_a_report(prefix, tmp_path):
    page = (ROOT / "docs/reference/plugins.md").read_text()
    (source,) = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    (tmp_path / "toy.c").write_text(source)
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PREFIX": prefix, "STREAMGAUGE_BIN": prefix / "bin", "PATH": path}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | environment, check=True)
    result = load(tmp_path / "report" / "toy-0.json")
    assert sum(each.status == "pass" for each in result.checks) > 60
    assert "toy:0" in (tmp_path / "report" / "index.html").read_text()


@pytest.fixture(scope="module")
def pocl(tmp_path_factory):
    """The environment for two PoCL devices, and no others."""
    icd = Path("/etc/OpenCL/vendors/pocl.icd")
    if not icd.exists():
        pytest.skip("PoCL is not installed")
    cache = tmp_path_factory.mktemp("kernels")
    return {"OCL_ICD_VENDORS": icd, "POCL_DEVICES": "pthread pthread", "POCL_CACHE_DIR": cache}


@pytest.fixture
def disguised(pocl):
    return pocl | {"LD_PRELOAD": BUILD / "testing" / "opencl_disguise.so"}


@pytest.mark.skipif(not (BUNDLED / "opencl.so").exists(), reason="built without OpenCL")
class TestOpenCl:
    def test_pocl_passes_and_its_marks_are_kernels(self, pocl):
        passed, _ = passing_rules("--device=opencl", **pocl)
        assert list(pocl["POCL_CACHE_DIR"].rglob("streamgauge_mark.so"))
        assert {"time.unit", "copy.async", "xdev.wait", "host.holds", "random.programs"} <= passed

    def test_passes_without_what_a_discrete_gpu_lacks(self, disguised):
        passed, skipped = passing_rules("--device=opencl", **disguised)
        assert {"time.unit", "xdev.wait", "host.holds", "stream.destroy-pending"} <= passed
        assert "no fine-grained" in skipped["copy.order"]

    def test_cases_that_would_time_a_host_function_are_skipped(self, disguised):
        arguments = ["--device=opencl", "--filter=error_gated/1us|to_start|empty_pair"]
        done = run("streamgauge-bench", *arguments, "--benchmark_min_time=0.001", **disguised)
        assert done.returncode == 0
        assert "Skipping timing/error_gated/1us: OpenCL C has no clock" in done.stderr
        assert "Skipping launch/to_start: the host cannot see" in done.stderr
        assert "timing/empty_pair" in done.stdout

    def test_a_queue_is_flushed_before_anything_depends_on_it(self, disguised):
        passed, _ = passing_rules("--device=opencl", **disguised, DISGUISE_FLUSHES=1)
        assert {"xdev.wait", "random.programs"} <= passed

    @pytest.mark.parametrize("case", ["launch/throughput", "timing/record/untimed"])
    def test_launches_and_records_are_not_flushed_one_by_one(self, disguised, case):
        arguments = ["--device=opencl", f"--filter={case}", "--benchmark_min_time=0.001"]
        done = run("streamgauge-bench", *arguments, **disguised, DISGUISE_FLUSHES=1)
        flushes, kernels = re.search(r"(\d+) flushes, (\d+) kernels", done.stderr).groups()
        assert (done.returncode, 10 * int(flushes) < int(kernels)) == (0, True), done.stderr

    def test_timing_is_unsupported_if_markers_have_no_timestamps(self, disguised):
        arguments = ["--device=opencl", "--filter=time.unit"]
        _, skipped = passing_rules(*arguments, **disguised, DISGUISE_UNTIMED_MARKERS=1)
        assert "marker timestamps are missing" in skipped["time.unit"]

    def test_without_a_platform_everything_else_works(self, tmp_path):
        devices, unavailable, _ = listing(OCL_ICD_VENDORS=str(tmp_path))
        assert "example:0" in devices
        assert "no OpenCL platform found" in unavailable["opencl"]

    @pytest.mark.parametrize("vendors", ["", "broken.icd"])
    def test_a_driver_that_fails_to_load_is_named(self, tmp_path, vendors):
        (tmp_path / "driver.so").write_text("not a library\n" * 10)
        (tmp_path / "broken.icd").write_text(f"{tmp_path}/driver.so\n")
        reason = listing(OCL_ICD_VENDORS=str(tmp_path / vendors))[1]["opencl"]
        assert f"{tmp_path}/driver.so is installed, but failed to load" in reason
        assert "invalid ELF header" in reason

    def test_a_flush_that_blocks_fails_one_rule_and_hangs_none(self, disguised):
        arguments = ["--device=opencl", "--filter=^(order|fresh)", "--patience=0.5"]
        _, rules = check("streamgauge-check", *arguments, **disguised, DISGUISE_BLOCKING_FLUSH=1)
        assert list(with_status(rules, "fail")) == ["order.async"]
        assert "blocked until the gate timed out" in rules["order.fifo"]["detail"]
        assert rules["order.progress"]["status"] == "pass"

    def test_without_a_loader_everything_else_works(self, moved):
        orphan = (BUNDLED / "opencl.so").read_bytes().replace(b"libOpenCL.so", b"libAbsent.so")
        (moved / "lib" / "streamgauge" / "opencl.so").write_bytes(orphan)
        devices, unavailable, _ = listing(program=moved / "bin" / "streamgauge-bench")
        assert "host:0" in devices
        assert "libAbsent.so.1: cannot open" in unavailable["opencl"]
