#include "checker/follow.h"

#include <fmt/format.h>

#include <chrono>
#include <sstream>
#include <stdexcept>

namespace streamgauge::check {
namespace {

using Kind = Message::Kind;

std::string how_it_ended(Child& worker, Kind kind, std::chrono::nanoseconds limit) {
  if (kind != Kind::timeout) return "the process " + worker.finish(limit).value_or("exited");
  return fmt::format("it hung for {:g} s", std::chrono::duration<double>{limit}.count());
}

// What is known about a rule before its outcome arrives.
struct Transcript {
  void add(const Message& message) {
    switch (message.kind) {
      case Kind::step:
        steps += fmt::format("  {}\n", message.text);
        last_step = message.text;
        error.clear();  // The rule has handled it.
        cleanup.clear();
        break;
      case Kind::forget: steps.clear(); break;
      case Kind::error: error = message.text; break;
      case Kind::finding:
        if (finding.empty()) finding = message.text;
        break;
      case Kind::cleanup: cleanup = message.text == last_step ? "" : message.text; break;
      case Kind::program:
        std::istringstream{message.text} >> program.emplace().seed >> program->length;
        break;
      default: break;
    }
  }

  Outcome explain(Status status, const std::string& detail) const {
    if (steps.empty() || !needs_attention(status)) return {status, detail};
    return {status, fmt::format("sequence:\n{}{}", steps, detail)};
  }

  // A rule's finding takes precedence over a hang or a crash while it cleans up.
  std::string blame(const std::string& ending) const {
    const std::string cleaning = cleanup.empty() ? "cleaning up" : "cleaning up (" + cleanup + ")";
    if (const std::string& found = finding.empty() ? error : finding; !found.empty()) {
      return fmt::format("{}\nafterwards, while {}: {}", found, cleaning, ending);
    }
    return mismatch(cleanup.empty() ? "the last step returns" : cleaning + " returns", ending);
  }

  std::string steps;
  std::string last_step;
  std::string error;
  std::string finding;
  std::string cleanup;
  std::optional<RandomProgram> program;
};

}  // namespace

std::string await_device(Child& worker, const Settings& settings) {
  Message message = worker.channel().receive(start_limit);
  if (message.kind == Kind::timeout || message.kind == Kind::end) {
    throw std::runtime_error{"the device could not be opened: " +
                             how_it_ended(worker, message.kind, start_limit)};
  }
  if (message.kind == Kind::step) {
    const auto limit = 15 * settings.patience;  // The device may have to compile its kernels.
    const std::string device = message.text;
    message = worker.channel().receive(limit);
    if (message.kind == Kind::timeout || message.kind == Kind::end) {
      throw std::runtime_error{fmt::format(
          "{} was opened, but its first gate failed: {}; if its calls block behind a gate, its "
          "plugin must report that it lacks SG_CAPABILITY_GATES",
          device, how_it_ended(worker, message.kind, limit))};
    }
  }
  if (message.kind == Kind::broken) throw std::runtime_error{message.text};
  return message.text;
}

Followed follow(Child& worker, const Settings& settings) {
  // This is longer than a call can block behind a gate, because that case is reported separately.
  const auto limit = 3 * settings.patience;
  for (Transcript transcript;;) {
    const Message message = worker.channel().receive(limit);
    if (message.kind == Kind::outcome) return {transcript.explain(message.status, message.text)};
    if (message.kind == Kind::timeout || message.kind == Kind::end) {
      const auto detail = transcript.blame(how_it_ended(worker, message.kind, limit));
      return {transcript.explain(Status::fail, detail), transcript.program};
    }
    transcript.add(message);
  }
}

}  // namespace streamgauge::check
