#pragma once

#include <streamgauge/options.h>

#include <ctime>
#include <vector>

namespace streamgauge::bench {

struct CpuTime {
  Duration thread{};   // The calling thread.
  Duration process{};  // All threads, including those of a driver or a CPU back end.
};

// Measures the CPU time used since construction or the last restart. Construct it after the threads
// of interest have started.
class CpuStopwatch {
 public:
  CpuStopwatch();

  void restart();
  CpuTime read() const;

 private:
  Duration process_time() const;

  std::vector<clockid_t> threads_;
  CpuTime start_;
};

}  // namespace streamgauge::bench
