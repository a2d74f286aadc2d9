"""A user's project with cases and rules, for the tests of find_package and add_subdirectory."""

import json
import re
import subprocess

from built import succeed

CASE = """
#include <streamgauge/bench.h>
namespace sg = streamgauge;

STREAMGAUGE_CASE("mine/spin", "Device time of one task.", .axes = {{"us", {10, 100, 1000}}}) {
  const sg::Stream stream = c.stream("work");
  c.time(stream, [&] { stream.launch(sg::probe::Spin{1000 * c.axis("us")}); });
}
"""
# Its first case is on the same line as the one above, so their generated names must not collide.
MORE_CASES = """
#include <streamgauge/bench.h>
using namespace std::chrono_literals;

STREAMGAUGE_CASE("more/rate", "A fixed time.") {
  c.set_bytes(4000);
  c.set_items(10);
  c.counter("undeclared", 1);
  c.sample(1, [] { return 2us; });
}
STREAMGAUGE_CASE("more/blocks", "Work that synchronizes.") {
  const auto stream = c.stream("work");
  c.time(stream, [&] { stream.synchronize(); }, {.patience = 1ms});
}
const bool added = std::getenv("EMPTY_AXIS") != nullptr &&
                   streamgauge::bench::add_case({[](auto&) {}, "more/bad", "", {{"n", {}}}});
"""
RULE = """
#include <streamgauge/check.h>

STREAMGAUGE_RULE("mine.order", "Work on one stream runs in order.") {
  const auto [a] = t.streams<1>();
  a.mark(1);
  a.mark(2);
  a.synchronize();
  std::puts("This must not corrupt the JSON.");
  t.expect_marks({1, 2});
}
"""
TARGETS = """
add_executable(my_bench case.{suffix} more_cases.cpp)
target_link_libraries(my_bench PRIVATE streamgauge::bench_main)
add_executable(my_rules rule.{suffix})
target_link_libraries(my_rules PRIVATE streamgauge::check_main)
"""


def add_cases_and_rules(folder, suffix):
    """Adds my_bench and my_rules to the project in `folder`, and commits it."""
    (folder / f"case.{suffix}").write_text(CASE)
    (folder / f"rule.{suffix}").write_text("#include <cstdio>" + RULE)
    (folder / "more_cases.cpp").write_text(MORE_CASES)
    with (folder / "CMakeLists.txt").open("a") as lists:
        lists.write(TARGETS.format(suffix=suffix))
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "CMakeLists.txt"], ["commit", "-m", "Add benchmarks"]:
        succeed(*git, *command)


def run(program, *flags, **options):
    return subprocess.run([program, *flags], capture_output=True, text=True, timeout=120, **options)


def measure(build, *flags):
    """Returns the result file of a short run of my_bench."""
    short = ["--benchmark_dry_run", "--benchmark_format=json"]
    return json.loads(succeed(build / "my_bench", *short, *flags))


def assert_complete_programs(build):
    """The programs hold only the user's cases and rules, and find the bundled plugins."""
    result = measure(build, "--device=example", "--filter=^mine")
    names = [f"mine/spin/us:{us}" for us in (10, 100, 1000)]
    assert [case["name"] for case in result["cases"]] == names
    assert [row.get("error_message") for row in result["benchmarks"]] == [None] * 3
    context = result["context"]
    assert (context["executable"], context["device"]) == ("my_bench", "example:0")
    assert context["commit"] == succeed("git", "-C", build.parent, "rev-parse", "HEAD").strip()
    listed = re.findall(r"`(.*)`", succeed(build / "my_bench", "--list"))
    assert listed == [*names, "more/rate", "more/blocks"]

    checked = json.loads(succeed(build / "my_rules", "--device=example", "--format=json"))
    assert [(rule["id"], rule["status"]) for rule in checked["checks"]] == [("mine.order", "pass")]
