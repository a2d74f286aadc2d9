// Annotations for a profiler's timeline. They use NVTX in a build with CUDA, and otherwise do
// nothing.
#pragma once

#include <streamgauge/stream.h>

#include <string>

namespace streamgauge::bench::trace {

void push(const std::string& name);
void pop();
void name_this_thread(const std::string& name);
void name_stream(const Stream& stream, const std::string& name);

class Range {
 public:
  explicit Range(const std::string& name) { push(name); }
  ~Range() { pop(); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

}  // namespace streamgauge::bench::trace
