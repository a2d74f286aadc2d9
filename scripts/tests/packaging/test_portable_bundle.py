"""The release bundle: for glibc 2.28, CUDA 12 and GPUs from sm_70, with Google Benchmark 1.9."""

import json
import os
import re
from pathlib import Path

import pytest
from built import ROOT
from test_packaging import succeed, unpacked

pytestmark = pytest.mark.install

TOOLS = Path(os.environ.get("STREAMGAUGE_TOOLS", ROOT / "build-tools")) / "portable"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("cluster"), "--portable")


def newest_glibc_needed_by(binary):
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", succeed("objdump", "-p", binary))
    return max(((int(major), int(minor)) for major, minor in versions), default=(0, 0))


def test_no_file_needs_a_glibc_after_2_28(bundle):
    files = (path for path in bundle.rglob("*") if path.is_file())
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    needs = {path.name: newest_glibc_needed_by(path) for path in binaries}
    assert {"streamgauge-bench", "example.so", "opencl.so", "libstdc++.so.6"} <= needs.keys()
    assert (2, 0) < max(needs.values()) <= (2, 28), needs


def test_it_measures_on_the_real_glibc_2_28(bundle):
    (loader,) = TOOLS.glob("*/sysroot/lib64/ld-2.28.so")
    bench = [loader, "--library-path", loader.parent, bundle / "bin" / "streamgauge-bench"]
    flags = ["--filter=^sync/round_trip", "--benchmark_min_time=0.01", "--benchmark_format=json"]
    result = json.loads(succeed(*bench, "--device=host", *flags))
    assert result["context"]["benchmark_version"].startswith("1.9.")
    assert result["benchmarks"][0]["real_time"] > 0


def test_it_contains_machine_code_from_volta_to_blackwell(bundle):
    listing = succeed(TOOLS / "bin" / "cuobjdump", "--list-elf", bundle / "bin/streamgauge-bench")
    assert {"sm_70", "sm_80", "sm_90", "sm_120"} <= set(re.findall(r"sm_\d+", listing))


def test_its_programs_pass(bundle):
    succeed(bundle / "bin" / "streamgauge-check", "--device=example")
    succeed(bundle / "bin" / "streamgauge-bench-tests", "--gtest_filter=-*Lstm*:*/opencl")
