// streamgauge-bench measures one device in one process.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/case.h"
#include "harness/catalogue.h"
#include "harness/machine.h"
#include "harness/reporter.h"
#include "harness/runner.h"
#include "harness/serve.h"
#include "harness/trace.h"
#include "program/build.h"
#include "program/command_line.h"
#include "program/program.h"

namespace streamgauge::bench {
namespace {

constexpr const char* program = "streamgauge-bench";
constexpr const char* no_runnable_case =
    "no case is left to run after filtering and skipping; use --list to see all cases";

struct Options {
  std::string device;
  std::vector<std::string> plugins;
  std::string filter;
  std::string min_time = "0.5";
  bool list = false;
  bool list_devices = false;
  bool serve = false;
  bool profile = false;
  // These flags belong to Google Benchmark. They are parsed here because they determine which
  // reporters to use, and Google Benchmark does not expose their values.
  std::string format = "console";
  std::string out;
  std::string out_format = "json";
};

void declare(CLI::App& app, Options& options) {
  app.set_version_flag("--version", build.version);
  declare_device(app, options.device, options.plugins);
  app.add_option("--filter", options.filter,
                 "Select the cases whose names match this regular expression");
  app.add_flag("--list", options.list, "List the cases with their descriptions");
  app.add_flag("--list-devices", options.list_devices, "List the devices as JSON");
  auto* const serve = app.add_flag("--serve", options.serve,
                                   "Measure cases on request (used by streamgauge run and duel)");
  app.add_option("--benchmark_min_time", options.min_time, "Wall time per case, in seconds");
  app.add_option("--benchmark_format", options.format, "Output format")
      ->check(CLI::IsMember({"console", "json", "csv"}));
  auto* const out =
      app.add_option("--benchmark_out", options.out, "Also write the results to this file");
  app.add_option("--benchmark_out_format", options.out_format, "Format of the --benchmark_out file")
      ->check(CLI::IsMember({"console", "json", "csv"}));
  app.add_flag("--profile", options.profile,
               "Warm up and run a few samples for a profiler, without reporting times")
      ->excludes(serve)
      ->excludes(out);
  app.allow_extras();
  app.footer(
      "Google Benchmark's other flags also work, such as --benchmark_repetitions=N.\n\n"
      "Example:\n"
      "  streamgauge-bench --filter='^query/' --benchmark_out=result.json");
}

void start_google_benchmark(const Options& options, const std::vector<std::string>& extras) {
  // Google Benchmark keeps a pointer to argv[0] and stores it in every result. Pass the program's
  // name, because its path could be private.
  static std::vector<std::string> arguments{program, "--benchmark_format=" + options.format,
                                            "--benchmark_out=" + options.out,
                                            "--benchmark_out_format=" + options.out_format};
  arguments.insert(arguments.end(), extras.begin(), extras.end());
  static std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (auto& argument : arguments) argv.push_back(argument.data());
  int argc = static_cast<int>(argv.size());
  // Google Benchmark calls this function if a flag has an invalid value, and would then exit with
  // status 0.
  benchmark::Initialize(&argc, argv.data(), [] {
    throw std::invalid_argument{"a --benchmark_ flag has an invalid value; see --help"};
  });
  if (argc > 1)
    throw std::invalid_argument{fmt::format("unknown argument '{}'; see --help", argv[1])};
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

// Prints the reason for each skipped case, and returns the remaining cases.
std::vector<CaseSpec> announce_skips(std::vector<CaseSpec> cases, Device device) {
  std::erase_if(cases, [&](const CaseSpec& spec) {
    const auto why = spec.skip(device);
    if (why) fmt::print(stderr, "Skipping {}: {}.\n", spec.name, *why);
    return why.has_value();
  });
  return cases;
}

// This prints no times, because a profiler distorts them.
int profile(const std::vector<CaseSpec>& cases, Device device) {
  constexpr int samples = 3;
  const auto runnable = announce_skips(cases, device);
  if (runnable.empty()) throw std::invalid_argument{no_runnable_case};
  int status = exit_fine;
  for (const auto& spec : runnable) {
    try {
      Plan plan{Duration::zero(), samples};
      Case::run(spec, device, plan);
      fmt::print("Ran {}: {} samples after the warm-up.\n", spec.name, samples);
    } catch (const std::exception& failure) {
      fmt::print(stderr, "{}: {} failed: {}\n", program, spec.name, failure.what());
      status = exit_trouble;
    }
  }
  return status;
}

int measure(const Options& options, const std::vector<CaseSpec>& cases, Device device) {
  const Duration budget = parse_seconds(options.min_time);
  if (options.format == "csv" || options.out_format == "csv") require_same_columns(cases);
  const auto runnable = announce_skips(cases, device);
  const auto unwritable = fmt::format("cannot write to '{}'", options.out);
  if (!options.out.empty()) {
    if (!std::ofstream{options.out, std::ios::app}) throw std::runtime_error{unwritable};
    // Finish writing the file even if standard output is a closed pipe.
    std::signal(SIGPIPE, SIG_IGN);
  }
  ResultReporter display{cases, device};
  ResultReporter file{cases, device};
  const auto [any_matched, any_failed] =
      run_cases(runnable, device, budget, options.format == "json" ? &display : nullptr,
                !options.out.empty() && options.out_format == "json" ? &file : nullptr);
  if (!any_matched) throw std::invalid_argument{no_runnable_case};
  if (file.failed()) throw std::runtime_error{unwritable};
  if (any_failed)
    throw std::runtime_error{"a case failed; see its row in the results for the reason"};
  return exit_fine;
}

int run(int argc, char** argv) {
  CLI::App app{"Measures what streams and events cost on one device.", program};
  Options options;
  declare(app, options);
  if (!parse(app, argc, argv)) return exit_fine;
  start_google_benchmark(options, app.remaining());

  load_plugins(options.plugins, options.device);
  if (options.list_devices) {
    std::cout << devices_json() << '\n';
    return exit_fine;
  }
  const auto cases = find_cases(options.filter);
  if (options.list) {
    // scripts/update-docs copies this table to docs/reference/cases.md.
    fmt::print("| Case | One operation |\n|---|---|\n");
    for (const auto& spec : cases) fmt::print("| `{}` | {} |\n", spec.name, spec.description);
    return exit_fine;
  }

  const Device device = use_device(options.device);
  trace::name_this_thread(program);
  if (options.profile) return profile(cases, device);
  add_context(device);
  if (!options.serve) return measure(options, cases, device);
  serve(cases, device, std::cin, std::cout);
  return exit_fine;
}

}  // namespace
}  // namespace streamgauge::bench

int main(int argc, char** argv) {
  namespace bench = streamgauge::bench;
  return bench::run_program(bench::program, [&] { return bench::run(argc, argv); });
}
