// The main function of streamgauge-bench and of a user's benchmark program. It measures one device
// in one process.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <streamgauge/detail/build.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/catalogue.h"
#include "harness/flags.h"
#include "harness/machine.h"
#include "harness/reporter.h"
#include "harness/runner.h"
#include "harness/sampler.h"
#include "harness/serve.h"
#include "harness/trace.h"
#include "program/command_line.h"
#include "program/program.h"

namespace streamgauge::bench {
namespace {

constexpr int profile_samples = 3;
constexpr const char* no_runnable_case =
    "no case is left to run after filtering and skipping; use --list to see all cases";

struct Options {
  std::string device;
  std::vector<std::string> plugins;
  std::string filter;
  bool list = false;
  bool list_devices = false;
  bool serve = false;
  bool profile = false;
  BenchmarkFlags flags;
};

void declare(CLI::App& app, Options& options) {
  app.set_version_flag("--version", build.version);
  declare_device(app, options.device, options.plugins);
  declare_filter(app, options.filter, "Select the cases whose names match this regular expression");
  auto* const list = app.add_flag("--list", options.list, "List the cases with their descriptions");
  auto* const list_devices =
      app.add_flag("--list-devices", options.list_devices, "List the devices as JSON");
  auto* const serve = app.add_flag("--serve", options.serve,
                                   "Measure cases on request (used by streamgauge run and duel)");
  auto* const profile =
      app.add_flag("--profile", options.profile,
                   "Warm up and run a few samples for a profiler, without reporting times")
          ->excludes(serve);
  options.flags.declare(app);
  app.get_option("--benchmark_out")->excludes(list, list_devices, profile);
  app.allow_extras();
  app.footer(fmt::format(
      "Google Benchmark's other flags, such as --benchmark_filter, and its BENCHMARK_ environment\n"
      "variables also work.\n\n"
      "Example:\n"
      "  {} --device=cuda:0 --benchmark_out=result.json",
      program_name()));
}

// The client of --serve needs the row of every repetition, and writes the result file itself.
void start_for_serving(const CLI::App& app, BenchmarkFlags flags) {
  for (const char* flag : {"--benchmark_out", "--benchmark_list_tests"}) {
    if (app.count(flag) == 0) continue;
    throw std::invalid_argument{fmt::format(
        "remove {}; it has no meaning under --serve, which streamgauge run and duel use", flag)};
  }
  flags.out.clear();
  auto others = app.remaining();
  others.emplace_back("--benchmark_report_aggregates_only=false");
  others.emplace_back("--benchmark_display_aggregates_only=false");
  flags.start_google_benchmark(program_name(), others);
}

void add_context(Device device) {
  for (const auto& [key, value] : describe_machine(device)) {
    // Values from --benchmark_context take precedence.
    const auto* const given = benchmark::internal::GetGlobalContext();
    if (given == nullptr || !given->contains(key)) benchmark::AddCustomContext(key, value);
  }
}

// Google Benchmark's CSV writer takes its columns from the first row, and aborts if a later row has
// a new column.
void require_same_columns(const std::vector<CaseSpec>& cases) {
  for (const auto& spec : cases) {
    const bool may_lack_p99 = cases.size() > 1 && spec.tail_seconds > 0;
    if (spec.counters == cases.front().counters && !may_lack_p99) continue;
    throw std::invalid_argument{fmt::format(
        "cannot write {} and the other cases to one CSV file, because their counters differ; "
        "use JSON, or select fewer cases with --filter",
        spec.name)};
  }
}

// Prints the reason for each skipped case, and returns the remaining cases. Throws if there are
// none.
std::vector<CaseSpec> announce_skips(std::vector<CaseSpec> cases, Device device) {
  std::erase_if(cases, [&](const CaseSpec& spec) {
    const auto why = why_skipped(spec, device);
    if (why) fmt::print(stderr, "Skipping {}: {}.\n", spec.name, *why);
    return why.has_value();
  });
  if (cases.empty()) throw std::invalid_argument{no_runnable_case};
  return cases;
}

// This prints no times, because a profiler distorts them.
int profile(const std::vector<CaseSpec>& cases, Device device, const Plan& first, int repetitions) {
  int status = exit_success;
  for (const auto& spec : announce_skips(cases, device)) {
    try {
      Plan plan = first;
      for (int repetition = 0; repetition < repetitions; ++repetition) {
        run_case(spec, device, plan);
        fmt::print("Ran {}: {} samples after the warm-up.\n", spec.name, plan.samples.value_or(0));
      }
    } catch (const std::exception& failure) {
      fmt::print(stderr, "{}: {} failed: {}\n", program_name(), spec.name, failure.what());
      status = exit_error;
    }
  }
  return status;
}

int measure(const BenchmarkFlags& flags, const std::vector<CaseSpec>& cases, Device device) {
  const auto runnable = announce_skips(cases, device);
  const bool has_file = !flags.out.empty();
  if (flags.format == "csv" || (has_file && flags.out_format == "csv")) {
    require_same_columns(runnable);
  }
  const auto unwritable = fmt::format("cannot write to '{}'", flags.out);
  if (has_file) {
    if (!std::ofstream{flags.out, std::ios::app}) throw std::runtime_error{unwritable};
    // Finish writing the file even if standard output is a closed pipe.
    std::signal(SIGPIPE, SIG_IGN);
  }
  bool displayed = false;  // run_program reports a failure of standard output.
  bool written = false;
  const bool tabular = flags.counters_tabular;
  // Only Google Benchmark knows whether the console should have colors.
  const auto display = flags.format == "console"
                           ? nullptr
                           : make_reporter(flags.format, tabular, cases, device, displayed);
  const auto file =
      has_file ? make_reporter(flags.out_format, tabular, cases, device, written) : nullptr;
  const bool succeeded = run_cases(runnable, device, flags.plan(), display.get(), file.get());
  if (has_file && !written) throw std::runtime_error{unwritable};
  if (!succeeded)
    throw std::runtime_error{"a case failed; see its row in the results for the reason"};
  return exit_success;
}

int run(int argc, char** argv) {
  CLI::App app{"Measures this program's cases on one device.", program_name()};
  Options options;
  declare(app, options);
  if (!parse(app, argc, argv)) return exit_success;
  BenchmarkFlags& flags = options.flags;
  Plan plan = flags.plan();
  const bool has_length = app.count("--benchmark_min_time") > 0 || flags.dry_run;
  if (flags.list_tests) flags.out.clear();  // Google Benchmark would empty the file.
  if (options.serve) {
    start_for_serving(app, flags);
  } else {
    flags.start_google_benchmark(program_name(), app.remaining());
  }

  load_plugins(options.plugins, options.device);
  if (options.list_devices) {
    std::cout << devices_json() << '\n';
    return exit_success;
  }
  const auto cases = apply_benchmark_filter(find_cases(options.filter));
  if (cases.empty()) throw std::invalid_argument{no_runnable_case};
  if (options.list) {
    // scripts/update-docs copies this table to docs/reference/cases.md.
    fmt::print("| Case | One operation |\n|---|---|\n");
    for (const auto& spec : cases) fmt::print("| `{}` | {} |\n", spec.name, spec.description);
    return exit_success;
  }

  const Device device = use_device(options.device);
  trace::name_this_thread(program_name());
  if (flags.list_tests) {
    run_cases(announce_skips(cases, device), device, plan, nullptr);
    return exit_success;
  }
  if (options.profile) {
    if (!has_length)
      plan = {.budget{}, .samples = profile_samples, .min_warm_up = plan.min_warm_up};
    return profile(cases, device, plan, flags.repetition_count());
  }
  add_context(device);
  if (!options.serve) return measure(flags, cases, device);
  serve(cases, device, plan, has_length, std::cin, std::cout);
  return exit_success;
}

}  // namespace
}  // namespace streamgauge::bench

int main(int argc, char** argv) {
  namespace bench = streamgauge::bench;
  return bench::run_program([&] { return bench::run(argc, argv); });
}
