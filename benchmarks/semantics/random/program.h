// A random program of stream operations. Any part of one is a program too, which is what lets a
// failing one be shrunk by deleting operations.
#pragma once

#include <cstdint>
#include <functional>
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
  destroy_stream,  // a new one takes its number
  destroy_event,   // likewise
  shut,            // does nothing if the stream's number has a shut gate
  open,            // does nothing unless it has
};

struct Operation {
  Action action;
  int thread;
  int stream;
  int event;

  bool operator==(const Operation&) const = default;
};

using Program = std::vector<Operation>;

// The same on every platform.
Program generate(std::uint64_t seed, int length);

std::string describe(const Operation& operation);

// Deletes operations for as long as `still_fails` says so, until no single one can go.
Program shrink(Program program, const std::function<bool(const Program&)>& still_fails);

}  // namespace streamgauge::check::random
