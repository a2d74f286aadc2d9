// The main function of streamgauge-check and of a user's rule program. It checks one device.
#include <streamgauge/detail/build.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

#include "checker/progress.h"
#include "checker/report.h"
#include "checker/rule.h"
#include "checker/supervisor.h"
#include "program/command_line.h"
#include "program/program.h"

namespace streamgauge::check {
namespace {

constexpr int thorough_effort = 50;

struct Options {
  Settings settings;
  std::string filter;
  std::string format = "text";
  double patience = std::chrono::duration<double>{settings.patience}.count();
  bool thorough = false;
  bool verbose = false;
  bool list = false;
  bool peer = false;
};

void declare(CLI::App& app, Options& options) {
  Settings& settings = options.settings;
  app.set_version_flag("--version", bench::build.version);
  bench::declare_device(app, settings.device, settings.plugins);
  bench::declare_filter(app, options.filter,
                        "Check only rules whose ids match this regular expression");
  app.add_flag("--list", options.list, "List the rules and exit");
  app.add_flag("--allow-faults", settings.allow_faults,
               "Also check the rules that cause a GPU fault");
  auto* const thorough =
      app.add_flag("--thorough", options.thorough,
                   "Repeat the rules under load and the random programs for several minutes");
  app.add_flag("--verbose", options.verbose, "Print every rule, and not only the failures");
  app.option_defaults()->always_capture_default();
  app.add_option("--format", options.format, "Output format")
      ->check(CLI::IsMember({"text", "json"}));
  app.add_option("--seed", settings.seed, "Seed of the first random program")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--operations", settings.operations,
                 "Total number of operations in the random programs")
      ->check(CLI::PositiveNumber);
  app.add_option("--effort", settings.effort, "Factor for the repetitions of the rules under load")
      ->check(CLI::Range(0.001, 10'000.0))
      ->excludes(thorough);
  app.add_option("--patience", options.patience,
                 "Timeout of a gate in seconds. A step that takes 3 times as long is a hang")
      ->check(CLI::Range(0.01, 3600.0));
  app.add_flag("--peer", options.peer, "Run as the second process of the selected rule")->group("");
}

int run(int argc, char** argv) {
  CLI::App app{"Checks this program's rules on one device.", bench::program_name()};
  app.footer("Example:\n  " + app.get_name() + " --device cuda:0 --verbose");
  Options options;
  declare(app, options);
  if (!bench::parse(app, argc, argv)) return bench::exit_success;
  options.settings.patience =
      std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>{options.patience});

  if (options.thorough) {
    options.settings.effort = thorough_effort;
    if (app.count("--operations") == 0) options.settings.operations *= thorough_effort;
  }

  const auto rules = find_rules(options.filter);
  if (options.list) {
    std::cout << as_table(rules);
    return bench::exit_success;
  }

  // Loading a kernel lazily can deadlock behind a gate, and streams that share a hardware queue
  // block each other. The user's own settings take precedence.
  setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);

  if (options.peer && rules.front().peer != nullptr) {
    rules.front().peer(bench::use_device(options.settings.device));
    return bench::exit_success;
  }

  const bool as_lines = options.format == "text";
  Progress progress{rules.size(), /*in_logs=*/as_lines};
  const auto print = [&](const Finding& finding) {
    progress.erase();
    if (as_lines && (options.verbose || needs_attention(finding.outcome.status))) {
      std::cout << as_text(finding) << std::flush;
    }
  };
  const Findings findings =
      supervise(rules, options.settings, {[&](const Rule& rule) { progress.show(rule); }, print});
  std::cout << (as_lines ? summary(findings) : as_json(findings));
  if (findings.error) throw std::runtime_error{*findings.error};
  const bool failed = std::ranges::any_of(findings.rules, [](const Finding& finding) {
    return finding.outcome.status == Status::fail;
  });
  return failed ? bench::exit_failure : bench::exit_success;
}

}  // namespace
}  // namespace streamgauge::check

int main(int argc, char** argv) {
  namespace check = streamgauge::check;
  return streamgauge::bench::run_program([&] { return check::run(argc, argv); });
}
