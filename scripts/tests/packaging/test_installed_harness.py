"""A user's cases and rules, built against an installed prefix."""

import json
import os
import re
import shutil

import pytest
from built import BUILD, HAS_CUDA, ROOT, succeed
from user_project import add_cases_and_rules, assert_complete_programs, measure, run

pytestmark = pytest.mark.install

# The package must not need the CMake packages of its own dependencies, or take their target names.
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(mine CXX {cuda})
find_package(streamgauge REQUIRED)
find_package(streamgauge REQUIRED)
add_library(fmt::fmt INTERFACE IMPORTED)
add_library(benchmark::benchmark INTERFACE IMPORTED)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_executable(no_cases no_cases.cpp)
target_link_libraries(no_cases PRIVATE streamgauge::bench_main)
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    succeed("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    return (folder / "prefix").rename(folder / "moved prefix")


def configure_and_build(folder, prefix, *options, target="all"):
    build = folder / "build"
    succeed(
        "cmake", "-GNinja", "-S", folder, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *options
    )
    succeed("cmake", "--build", build, "--target", target)
    return build


@pytest.fixture(scope="module")
def build(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    (folder / "CMakeLists.txt").write_text(PROJECT.format(cuda="CUDA" * HAS_CUDA))
    (folder / "no_cases.cpp").write_text("")
    add_cases_and_rules(folder, "cu" if HAS_CUDA else "cpp")
    cache = (BUILD / "CMakeCache.txt").read_text()
    nvcc = re.findall(r"(?m)^STREAMGAUGE_NVCC:\w+=(/.+)", cache)
    options = [f"-DCMAKE_CUDA_COMPILER={path}" for path in nvcc]
    return configure_and_build(folder, prefix, "-DCMAKE_BUILD_TYPE=Debug", *options)


def test_the_programs_are_complete(build):
    assert_complete_programs(build)
    assert measure(build, "--filter=rate")["context"]["build_type"] == "Debug"


def test_the_public_headers_include_none_of_our_dependencies(build):
    headers = succeed("ninja", "-C", build, "-t", "deps")
    assert "streamgauge/bench.h" in headers
    assert "streamgauge/check.h" in headers
    assert not re.findall(r"/(?:fmt|CLI|nlohmann|benchmark|harness|checker)/\S+", headers)


def test_bytes_and_items_become_rates(build):
    (row,) = measure(build, "--filter=rate")["benchmarks"]
    assert row["bytes_per_second"] == pytest.approx(2e9)
    assert row["items_per_second"] == pytest.approx(5e6)


def test_csv_has_the_rates_and_omits_undeclared_counters(build):
    flags = ["--device=host", "--benchmark_dry_run", "--benchmark_format=csv"]
    table = succeed(build / "my_bench", *flags)
    assert re.search(r'"more/rate.*,2e\+09,5e\+06,', table)
    assert "undeclared" not in table


def test_a_warning_is_printed_once_and_labels_each_row(build):
    flags = ["--benchmark_min_time=0", "--benchmark_repetitions=2", "--benchmark_format=json"]
    done = run(build / "my_bench", "--device=host", "--filter=blocks", *flags)
    assert done.stderr.count("warning: more/blocks: The work blocked behind the gate") == 1
    assert done.stderr.count("Caches were warm") == 1
    for row in json.loads(done.stdout)["benchmarks"][:2]:
        assert row["label"].startswith("warning: blocked behind the gate")


def test_the_program_serves_duels(build):
    done = run(build / "my_bench", "--device=host", "--serve", input="mine/spin/us:10 0.001\n")
    greeting, answer = map(json.loads, done.stdout.splitlines())
    assert greeting["cases"][0]["template"] == "mine/spin/us:{us}"
    assert answer["benchmarks"][0]["name"].startswith("mine/spin/us:10/")


def test_a_bad_declaration_is_a_one_line_error(build):
    done = run(build / "my_bench", env=os.environ | {"EMPTY_AXIS": "1"})
    problem = "the axis 'n' of the case 'more/bad' has no values; give it at least one"
    assert (done.returncode, done.stderr) == (2, f"my_bench: {problem}\n")


def test_a_program_without_cases_says_so(build):
    done = run(build / "no_cases")
    assert done.returncode == 2
    assert done.stderr.startswith("no_cases: this program has no cases")


def test_the_example_builds_without_cuda_and_its_rule_finds_a_missing_wait(prefix, tmp_path):
    folder = shutil.copytree(ROOT / "examples/own-benchmarks", tmp_path / "example")
    source = folder / "saxpy.cpp"
    source.write_text(source.read_text().replace("stream.wait(side);", ""))
    build = configure_and_build(folder, prefix, "-DCMAKE_CUDA_COMPILER=OFF", target="my_rules")
    assert not [*build.rglob("*.cu.o")]
    done = run(build / "my_rules", "--device=host")
    assert done.returncode == 1
    assert "expected: A waits for the half that runs on B" in done.stdout
