#include "checker/supervisor.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <stdexcept>

#include "checker/follow.h"
#include "checker/shrink.h"
#include "checker/worker.h"

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Returns nothing if the device cannot be opened.
std::optional<Followed> run_alone(const Rule& rule, const Settings& settings) {
  Child worker{[&](int socket) { return work({&rule, 1}, settings, socket); }};
  try {
    await_device(worker, settings);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return follow(worker, settings);
}

// A program that hangs or crashes needs a new process for each attempt. The attempts use a short
// timeout, and the usual one confirms the result.
std::optional<Outcome> shrink_fatal_program(const Rule& rule, const Settings& settings,
                                            RandomProgram program) {
  const auto replay = [&](const std::vector<int>& positions, std::chrono::nanoseconds patience) {
    Settings changed = settings;
    changed.seed = program.seed;
    changed.replay = positions;
    changed.patience = patience;
    const auto followed = run_alone(rule, changed);
    return followed && followed->fatal_program ? std::optional{followed->outcome} : std::nullopt;
  };
  std::vector<int> all(program.length);
  std::iota(all.begin(), all.end(), 0);
  const auto patience = std::min<std::chrono::nanoseconds>(settings.patience, 100ms);
  const auto deadline = Clock::now() + 20s;
  const auto fewest = shrink(all, [&](const std::vector<int>& positions) {
    return Clock::now() < deadline && replay(positions, patience);
  });
  std::optional<Outcome> confirmed;
  // A race may not occur on every try.
  for (int tries = 0; tries < 20 && !confirmed && fewest != all; ++tries) {
    confirmed = replay(fewest, settings.patience);
  }
  return confirmed;
}

// streamgauge's runtime is built on the device's streams and events, so a faulty device also
// breaks rules about the runtime.
bool passes_on_the_reference_device(const Rule& rule, Settings settings) {
  settings.device = "host";
  settings.plugins.clear();
  const auto followed = run_alone(rule, settings);
  return followed && followed->outcome.status == Status::pass;
}

Finding examine(const Rule& rule, const Followed& followed, const Settings& settings) {
  Finding finding{rule, followed.outcome};
  if (followed.fatal_program) {
    finding.outcome =
        shrink_fatal_program(rule, settings, *followed.fatal_program).value_or(followed.outcome);
  }
  if (followed.outcome.status == Status::fail && rule.subject == Subject::runtime &&
      passes_on_the_reference_device(rule, settings)) {
    finding.rule.subject = Subject::device;
    finding.outcome.detail +=
        "\nThis rule passes on host, so the cause is in this device or in its back end.";
  }
  return finding;
}

}  // namespace

Findings supervise(std::span<const Rule> rules, const Settings& settings,
                   const Listener& listener) {
  Findings findings;
  const auto add = [&](const Rule& rule, const Followed& followed) {
    listener.finished(findings.rules.emplace_back(examine(rule, followed, settings)));
  };
  while (findings.rules.size() < rules.size()) {
    const auto remaining = rules.subspan(findings.rules.size());
    std::optional<Child> worker{std::in_place,
                                [&](int socket) { return work(remaining, settings, socket); }};
    try {
      findings.device = await_device(*worker, settings);
    } catch (const std::runtime_error& error) {
      if (findings.rules.empty()) throw;
      findings.error = fmt::format("{} rules were not checked: {}", remaining.size(), error.what());
      break;
    }

    for (auto rule = remaining.begin(); rule != remaining.end() && worker; ++rule) {
      listener.started(*rule);
      const Followed followed = follow(*worker, settings);
      if (needs_restart(*rule, followed.outcome)) worker.reset();  // This frees the device.
      add(*rule, followed);
    }
    if (const auto how = worker ? worker->finish(start_limit) : std::nullopt) {
      findings.error = "after its last rule, the process " + *how;
    }
  }
  return findings;
}

}  // namespace streamgauge::check
