#pragma once

#include <chrono>
#include <cstdint>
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

struct Outcome {
  Status status = Status::pass;
  std::string detail;
};

inline std::string mismatch(const std::string& expected, const std::string& happened) {
  return "expected: " + expected + "\nhappened: " + happened;
}

struct Settings {
  std::string device;
  std::vector<std::string> plugins;
  // The timeout of a gate. A rule waits this long only if something is wrong.
  std::chrono::nanoseconds patience = std::chrono::seconds{4};
  std::uint64_t seed = 1;
  std::int64_t operations = 10'000;
  bool allow_faults = false;
};

}  // namespace streamgauge::check
