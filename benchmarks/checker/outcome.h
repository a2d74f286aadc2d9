#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace streamgauge::check {

enum class Status {
  pass,
  fail,
  inconclusive,  // The rule needed streams to overlap, which this device does not guarantee.
  observed,      // CUDA does not specify the behaviour, so it is only reported.
  skip,
};

constexpr bool needs_attention(Status status) {
  return status == Status::fail || status == Status::inconclusive;
}

struct Outcome {
  Status status = Status::pass;
  std::string detail;
};

inline std::string mismatch(const std::string& expected, const std::string& happened) {
  return "expected: " + expected + "\nhappened: " + happened;
}

// Ends the detail of a rule that passed, but did not have time for all its rounds.
constexpr const char* reached_time_limit = ", until the time limit";

struct Settings {
  std::string device;
  std::vector<std::string> plugins;
  // The timeout of a gate. A rule waits this long only if something is wrong.
  std::chrono::nanoseconds patience = std::chrono::seconds{4};
  std::uint64_t seed = 1;
  std::int64_t operations = 10'000;
  // Scales how often and for how long the rules under load repeat their operations.
  double effort = 1;
  bool allow_faults = false;
  // If set, only these operations of the random program of `seed` are run.
  std::optional<std::vector<int>> replay{};
};

}  // namespace streamgauge::check
