"""Installs the package into a clean environment from a wheel, from an sdist and from Git.

Each test is a full build. It uses the settings and the folder layout of this checkout's build, so
that ccache can reuse nearly all of that build's objects.
"""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from built import BUILD, ROOT
from test_packaging import build_the_manuals_example, libraries_of, succeed
from user_project import add_cases_and_rules, assert_complete_programs

from streamgauge.results.read import load

pytestmark = pytest.mark.install

INHERITED = r"CMAKE_\w+_(?:COMPILER|LAUNCHER)|STREAMGAUGE_WERROR|pybind11_DIR"
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
USE_THE_RUNTIME = """
import streamgauge
for device in "host", "example":
    stream = streamgauge.Stream(device)
    stream.enqueue(lambda: print(stream.device))
    stream.synchronize()
from streamgauge.results.references import built_in
assert built_in("NVIDIA H200").cases
print(streamgauge.__file__)
"""


@pytest.fixture(scope="module")
def settings():
    found = dict(
        re.findall(rf"(?m)^({INHERITED}):\w+=(.+)", (BUILD / "CMakeCache.txt").read_text())
    )
    for language in "C", "CXX", "CUDA":
        name = f"CMAKE_{language}_COMPILER_LAUNCHER"
        found.setdefault(name, os.environ.get(name) or shutil.which("ccache") or "")
    return [f"-D{name}={value}" for name, value in found.items()]


@pytest.fixture(scope="module", autouse=True)
def _environment(settings, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in "PYTHONPATH", "STREAMGAUGE_BIN", "STREAMGAUGE_BUILD":
            patch.delenv(name, raising=False)
        patch.setenv("TMPDIR", str(tmp_path_factory.mktemp("pip")))
        patch.setenv("CCACHE_BASEDIR", str(tmp_path_factory.getbasetemp()))
        patch.setenv("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        patch.setenv("SKBUILD_BUILD_DIR", "build")
        patch.setenv("SKBUILD_CMAKE_ARGS", ";".join(settings))
        yield


@pytest.fixture
def source(tmp_path):
    """Copies the working tree into a new repository, so uncommitted changes are tested too."""
    folder = tmp_path / "source"
    files = succeed("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), files.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "."], ["commit", "-m", "All"]:
        succeed(*git, *command)
    return folder


def install_and_use(requirement, source):
    """Installs the package, deletes the source, runs the package and returns its folder."""
    home = source.with_name("a user's home")
    python = home / "venv" / "bin" / "python"
    succeed(sys.executable, "-m", "venv", "--without-pip", home / "venv")
    succeed(*PIP, "--python", python, "install", "--no-compile", requirement, timeout=3600)
    shutil.rmtree(source)

    clean = {"env": {"PATH": os.defpath, "HOME": home}, "cwd": home}
    *devices, file = succeed(python, "-c", USE_THE_RUNTIME, **clean).splitlines()
    assert devices == ["host:0", "example:0"]
    assert Path(file).is_relative_to(home)

    run = [python.with_name("streamgauge"), "run", "--quick", "--device=host", "--output=out"]
    succeed(*run, **clean)
    assert (home / "out" / "index.html").is_file()
    succeed(run[0], "track", "out", "--output=site", **clean)
    assert "IntersectionObserver" in (home / "site" / "index.html").read_text()
    result = load(home / "out" / "host-0.json")
    assert result.checks
    assert result.cases["query/stream/idle"].samples
    return Path(file).parent


def test_from_a_wheel_that_includes_its_libraries(source, tmp_path):
    succeed(*PIP, "wheel", "--no-deps", "--wheel-dir", tmp_path, source, timeout=3600)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"py.typed", "__init__.pyi", "LICENSE"} <= {Path(n).name for n in archive.namelist()}
    native = install_and_use(wheel, source) / "_native"

    system_library = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|OpenCL)\.so")
    for binary in [*native.glob("bin/*"), *native.rglob("*.so")]:
        for name, path in libraries_of(binary).items():
            assert bool(system_library.match(name)) != path.startswith(str(native)), (binary, name)


def test_from_the_sdist(source, tmp_path):
    tools = tmp_path / "tools"
    succeed(*PIP, "install", "--no-compile", "--target", tools, "build")
    command = [sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, source]
    succeed(*command, env=os.environ | {"PYTHONPATH": tools})
    (sdist,) = tmp_path.glob("*.tar.gz")
    install_and_use(sdist, source)


def test_from_git(source):
    install_and_use(f"git+{source.as_uri()}", source)


def test_as_a_subdirectory_of_another_project(source, settings, tmp_path):
    build = build_the_manuals_example(tmp_path, "add_subdirectory(source)", *settings)
    assert not [*build.rglob("streamgauge-bench"), *build.rglob("_runtime*")]
    assert not [*build.rglob("libstreamgauge_harness.a")]

    add_cases_and_rules(tmp_path, "cpp")
    succeed("cmake", "--build", build, timeout=1800)
    assert_complete_programs(build)
