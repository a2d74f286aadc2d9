// A random program of stream operations. Any subsequence of a program is also valid, so a failing
// program can be shrunk by deleting operations.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace streamgauge::check::random {

constexpr int thread_count = 3;
constexpr int stream_count = 4;
constexpr int event_count = 4;
constexpr int longest_program = 200;

enum class Action {
  launch,
  record,
  wait,
  query_stream,
  query_event,
  synchronize_stream,
  synchronize_event,
  destroy_stream,  // A new stream takes its number.
  destroy_event,   // A new event takes its number.
  close,           // Does nothing if this stream number already has a closed gate.
  open,            // Does nothing unless this stream number has a closed gate.
};

struct Operation {
  Action action;
  int thread;
  int stream;
  int event;

  bool operator==(const Operation&) const = default;
};

using Program = std::vector<Operation>;

// A seed gives the same program on every platform.
Program generate(std::uint64_t seed, int length);

std::string describe(const Operation& operation);

}  // namespace streamgauge::check::random
