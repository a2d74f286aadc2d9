"""The project outside its checkout: as an installed CMake package, and as a bundle."""

import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from built import BUILD, ROOT, succeed

from streamgauge.results.read import load

CONSUMER = """
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
{find}
link_libraries(streamgauge::runtime)
add_executable(tour tour.cpp)
add_executable(timing timing.cpp)
"""


def libraries_of(binary):
    """Returns the path at which the loader finds each shared library of `binary`."""
    return dict(re.findall(r"(\S+) => (.+)", succeed("ldd", binary)))


def build_the_manuals_example(folder, find, *options):
    tour, timing = re.findall(
        r"```cpp\n(.*?)```", (ROOT / "docs/reference/runtime.md").read_text(), re.S
    )
    (folder / "tour.cpp").write_text(tour)
    (folder / "timing.cpp").write_text(timing)
    (folder / "CMakeLists.txt").write_text(CONSUMER.format(find=find))
    build = folder / "build"
    succeed("cmake", "-GNinja", "-S", folder, "-B", build, *options)
    succeed("cmake", "--build", build, timeout=1800)
    assert succeed(build / "tour").startswith("42 after ")
    assert "Caches were warm" in succeed(build / "timing")
    return build


def test_the_manuals_example_builds_against_the_installed_package(tmp_path):
    prefix = tmp_path / "prefix"
    succeed("cmake", "--install", BUILD, "--prefix", prefix)
    find = "find_package(streamgauge REQUIRED)"
    build_the_manuals_example(tmp_path, find, f"-DCMAKE_PREFIX_PATH={prefix}")


def unpacked(folder, *flags):
    """Creates a bundle, unpacks it in `folder` and returns its root."""
    archive = Path(succeed(ROOT / "scripts" / "bundle", *flags, timeout=3600).splitlines()[-1])
    assert archive.stat().st_size < 40e6
    succeed("tar", "-xf", archive, "-C", folder)
    return folder / "streamgauge"


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("moved here"))


def test_bundle_takes_only_the_c_library_from_the_machine(bundle):
    for name, path in libraries_of(bundle / "bin" / "streamgauge-bench").items():
        if not name.startswith(("libc.", "libm.", "libdl.", "librt.", "libpthread.")):
            assert path.startswith(str(bundle)), name


def test_bundles_command_line_uses_the_bundles_binaries(bundle, tmp_path):
    # -S disables this checkout's editable install. PYTHONPATH then provides the dependencies.
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    packages = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
    environment = {"PYTHON": python, "PYTHONPATH": packages, "PATH": os.defpath}
    command = [bundle / "bin" / "streamgauge", "run", "--device=host", "--quick", "--filter=floor"]
    index = Path(succeed(*command, env=environment, cwd=tmp_path).splitlines()[-1])
    assert (tmp_path / index).is_relative_to(tmp_path / "streamgauge-results")
    assert load(tmp_path / index.parent / "host-0.json").checks

    report = [command[0], "report", ROOT / "reports/nvidia-h200", "--format=json"]
    assert "This is the reference run" in succeed(*report, env=environment, cwd=tmp_path)
    succeed(command[0], "track", report[2], "--output=site", env=environment, cwd=tmp_path)
    assert "IntersectionObserver" in (tmp_path / "site" / "index.html").read_text()


def test_gpu_check_without_a_gpu_fails_and_still_leaves_its_log(bundle, tmp_path):
    done = subprocess.run(
        [bundle / "scripts" / "gpu-check", tmp_path],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    with tarfile.open(done.stdout.splitlines()[-1]) as archive:
        assert b"--device host" in archive.extractfile("no-device/log.txt").read()
        summary = archive.extractfile("no-device/README.md").read()
    assert b"| `run` | not run: the device cannot be used |" in summary
    assert b"passed" not in summary
