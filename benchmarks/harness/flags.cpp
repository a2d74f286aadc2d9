#include "harness/flags.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <regex>
#include <stdexcept>
#include <string_view>

#include "harness/runner.h"
#include "harness/serve.h"

namespace streamgauge::bench {
namespace {

// Every sample and every repetition stays in memory until its case ends.
constexpr int max_operations = 1'000'000'000;
constexpr int max_repetitions = 1'000'000;

std::string variable_of(const std::string& flag) {
  std::string name = flag.substr(2);
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

// CLI11's own support for variables would count a variable as a flag that the user has given.
CLI::Option* add_value(CLI::App& app, const std::string& flag, std::string& value,
                       const std::string& help) {
  const char* const variable = std::getenv(variable_of(flag).c_str());
  if (variable != nullptr && *variable != '\0') value = variable;
  return app.add_option(flag, value, help)->take_last();
}

void add_switch(CLI::App& app, const std::string& flag, bool& value, const std::string& help) {
  app.add_flag(flag, value, help)->envname(variable_of(flag))->take_last();
}

int parse_count(const char* flag, std::string_view digits, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (end != digits.data() + digits.size() || count < 1 || count > most) {
    throw std::invalid_argument{
        fmt::format("{}: '{}' is not a count; give a number from 1 to {}", flag, digits, most)};
  }
  return count;
}

Duration parse_time(const char* flag, const std::string& text) {
  try {
    return parse_seconds(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument{fmt::format("{}: {}", flag, error.what())};
  }
}

}  // namespace

void BenchmarkFlags::declare(CLI::App& app) {
  const CLI::IsMember formats{{"console", "json", "csv"}};
  add_value(app, "--benchmark_min_time", min_time,
            "Wall time per case in seconds, or a number of operations such as 100x");
  add_value(app, "--benchmark_min_warmup_time", min_warmup_time,
            "Warm up each case for at least this many seconds");
  add_value(app, "--benchmark_repetitions", repetitions, "Measure each case this many times");
  add_value(app, "--benchmark_format", format, "Output format")->check(formats);
  add_value(app, "--benchmark_out", out, "Also write the results to this file");
  add_value(app, "--benchmark_out_format", out_format, "Format of the --benchmark_out file")
      ->check(formats);
  add_switch(app, "--benchmark_counters_tabular", counters_tabular, "Print counters as columns");
  add_switch(app, "--benchmark_dry_run", dry_run, "Run each case as briefly as possible");
  add_switch(app, "--benchmark_list_tests", list_tests, "List the cases that the device can run");
}

Plan BenchmarkFlags::plan() const {
  Plan plan{.budget{}, .min_warm_up = parse_time("--benchmark_min_warmup_time", min_warmup_time)};
  if (min_time.ends_with('x')) {
    plan.operations = parse_count("--benchmark_min_time", min_time.substr(0, min_time.size() - 1),
                                  max_operations);
  } else {
    plan.budget = parse_time("--benchmark_min_time", min_time);
  }
  return dry_run ? Plan{.budget{}, .operations = 1} : plan;
}

int BenchmarkFlags::repetition_count() const {
  const int count = parse_count("--benchmark_repetitions", repetitions, max_repetitions);
  return dry_run ? 1 : count;
}

void BenchmarkFlags::start_google_benchmark(const char* program,
                                            const std::vector<std::string>& others) const {
  // Google Benchmark keeps a pointer to argv[0] and stores it in every result. Pass the program's
  // name, because its path could be private.
  static std::vector<std::string> arguments{
      program,
      "--benchmark_min_warmup_time=0",  // The harness warms up.
      fmt::format("--benchmark_repetitions={}", repetition_count()),
      "--benchmark_format=" + format,
      "--benchmark_out=" + out,
      "--benchmark_out_format=" + out_format,
      fmt::format("--benchmark_counters_tabular={}", counters_tabular),
      fmt::format("--benchmark_list_tests={}", list_tests)};
  arguments.insert(arguments.end(), others.begin(), others.end());
  static std::vector<char*> argv;
  argv.reserve(arguments.size());
  for (auto& argument : arguments) argv.push_back(argument.data());
  int argc = static_cast<int>(argv.size());
  // Google Benchmark calls this function if a flag has an invalid value, and would then exit with
  // status 0.
  benchmark::Initialize(&argc, argv.data(), [] {
    throw std::invalid_argument{
        "a --benchmark_ flag or a BENCHMARK_ variable has an invalid value; see --help"};
  });
  if (argc > 1)
    throw std::invalid_argument{fmt::format("unknown argument '{}'; see --help", argv[1])};
}

std::vector<CaseSpec> apply_benchmark_filter(std::vector<CaseSpec> cases) {
  const std::string filter = benchmark::GetBenchmarkFilter();
  benchmark::SetBenchmarkFilter(".");
  if (filter.empty() || filter == "all") return cases;
  const bool excludes = filter.starts_with('-');
  try {
    const std::regex expression{filter.substr(excludes ? 1 : 0), std::regex::extended};
    std::erase_if(cases, [&](const CaseSpec& spec) {
      return std::regex_search(run_name(spec), expression) == excludes;
    });
  } catch (const std::regex_error& error) {
    throw std::invalid_argument{fmt::format(
        "--benchmark_filter '{}' is not a regular expression: {}", filter, error.what())};
  }
  return cases;
}

}  // namespace streamgauge::bench
