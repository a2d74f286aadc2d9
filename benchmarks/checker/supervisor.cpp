#include "checker/supervisor.h"

#include <fmt/format.h>

#include <chrono>
#include <stdexcept>

#include "checker/child.h"
#include "checker/worker.h"

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;

// A driver can take this long to start on a node with many GPUs.
constexpr auto start_limit = 60s;

std::string await_device(Child& worker, const Settings& settings) {
  const auto [kind, text, status] = worker.channel().receive(start_limit + settings.patience);
  if (kind == Kind::ready) return text;
  if (kind == Kind::broken) throw std::runtime_error{text};
  throw std::runtime_error{
      fmt::format("the device could not be opened: its process {}",
                  kind == Kind::timeout ? "hung" : worker.finish(start_limit).value_or("exited"))};
}

// Receives messages until the current rule finishes, crashes or hangs.
Outcome follow(Child& worker, const Settings& settings) {
  // This is longer than a call can block behind a gate, because that case is reported separately.
  const auto limit = 3 * settings.patience;
  std::string sequence;
  const auto with_sequence = [&](Status status, const std::string& detail) {
    const bool explained =
        sequence.empty() || (status != Status::fail && status != Status::inconclusive);
    return Outcome{status, explained ? detail : fmt::format("sequence:\n{}{}", sequence, detail)};
  };
  for (;;) {
    const auto [kind, text, status] = worker.channel().receive(limit);
    if (kind == Kind::step) {
      sequence += fmt::format("  {}\n", text);
    } else if (kind == Kind::forget) {
      sequence.clear();
    } else if (kind == Kind::outcome) {
      return with_sequence(status, text);
    } else {
      const auto happened =
          kind == Kind::timeout
              ? fmt::format("it hung for {:g} s", std::chrono::duration<double>{limit}.count())
              : "the process " + worker.finish(limit).value_or("exited");
      return with_sequence(Status::fail, mismatch("the last step returns", happened));
    }
  }
}

}  // namespace

Findings supervise(std::span<const Rule> rules, const Settings& settings) {
  Findings findings;
  while (findings.rules.size() < rules.size()) {
    const auto remaining = rules.subspan(findings.rules.size());
    Child worker{[&](int socket) { return work(remaining, settings, socket); }};
    try {
      findings.device = await_device(worker, settings);
    } catch (const std::runtime_error& error) {
      if (findings.rules.empty()) throw;
      findings.error = fmt::format("{} rules were not checked: {}", remaining.size(), error.what());
      break;
    }

    bool restart = false;
    for (auto rule = remaining.begin(); rule != remaining.end() && !restart; ++rule) {
      findings.rules.push_back({*rule, follow(worker, settings)});
      restart = needs_restart(*rule, findings.rules.back().outcome);
    }
    if (restart) continue;
    if (const auto how = worker.finish(start_limit)) {
      findings.error = "after its last rule, the process " + *how;
    }
  }
  return findings;
}

}  // namespace streamgauge::check
