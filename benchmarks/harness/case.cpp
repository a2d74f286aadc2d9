#include "harness/case.h"

#include <fmt/format.h>

#include <exception>
#include <optional>
#include <stdexcept>

#include "harness/trace.h"

namespace streamgauge::bench {

Stream Case::stream(std::string_view role, StreamOptions options) const {
  Stream stream{device_, options};
  trace::name_stream(stream, fmt::format("{} {}", spec_.name, role));
  return stream;
}

std::vector<Stream> Case::streams(int count, std::string_view role, StreamOptions options) const {
  std::vector<Stream> streams;
  streams.reserve(count);
  for (int i = 0; i < count; ++i) streams.push_back(stream(fmt::format("{} {}", role, i), options));
  return streams;
}

std::vector<Event> Case::events(int count, Timing timing) const {
  std::vector<Event> events;
  events.reserve(count);
  for (int i = 0; i < count; ++i) events.emplace_back(device_, timing);
  return events;
}

void require(bool holds, const char* premise) {
  if (holds) return;
  throw std::runtime_error{
      fmt::format("the case's premise does not hold: expected that {}", premise)};
}

void retry_until(const char* premise, const std::function<bool()>& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + Gate::default_deadline;
  for (bool in_time = true; !attempt(); in_time = std::chrono::steady_clock::now() < deadline) {
    require(in_time, premise);
  }
}

DrainAtExit::~DrainAtExit() {
  if (std::uncaught_exceptions() == 0) return;  // A successful case leaves no pending work.
  try {
    synchronize(device_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // Another exception is already propagating.
  }
}

void wait_until_entered(const Gate& gate, const Stream& stream) {
  retry_until("the stream reaches its gate", [&] {
    if (gate.entered()) return true;
    stream.query();  // CUDA may not start queued work until the stream is queried.
    std::this_thread::yield();
    return false;
  });
}

void behind_expiring_gate(const Stream& stream, std::chrono::milliseconds timeout,
                          const std::function<void(const Gate&)>& during) {
  std::optional<Gate> gate;
  retry_until("launching a gate returns before the gate expires", [&] {
    try {
      return !gate.emplace(stream, timeout).timed_out();
    } catch (const Error& error) {
      if (error.cause() != Cause::gate_timeout) throw;
      return false;
    }
  });
  during(gate.value());
  gate.reset();
  stream.synchronize();
}

}  // namespace streamgauge::bench
