// The CPU cores that this process may use. Each hardware thread counts as one core.
#pragma once

#include <sched.h>
#include <streamgauge/stream.h>

#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace streamgauge::bench {

int usable_cores();

// The number of threads or streams that the "crowd" cases use to oversubscribe the CPU.
inline int crowd_size() { return 2 * usable_cores(); }

// Returns Device::info().is_gpu, which is cached because that call is slow. Not thread-safe.
bool is_gpu(Device device);

// A value for CaseSpec::min_cores, for a case in which `count` host threads run at the same time.
std::function<int(Device)> for_threads(int count);
// A value for CaseSpec::min_cores, for a case in which `count` streams run at the same time. On a
// CPU device, each of them needs a core.
std::function<int(Device)> for_streams(int count);

// If the streams are CPU threads, pins those threads to different cores for their lifetime.
void pin_to_different_cores(const std::vector<Stream>& streams);

// Returns the CPU quota of the process's control groups in cores, if they set one. Spinning threads
// use up the quota, and the kernel then throttles all threads until the next period. Tests pass
// `root` to read a fake file system.
std::optional<double> cpu_quota(const std::string& root = "");

// Pins the calling thread to its current core for a scope, and keeps selected threads off that
// core. A new thread may start on the same core, and the kernel can take longer to migrate it than
// a short run lasts. Does nothing if there is only one core. Threads that start within the scope
// inherit the pin.
class DedicatedCore {
 public:
  DedicatedCore();
  ~DedicatedCore();
  DedicatedCore(const DedicatedCore&) = delete;
  DedicatedCore& operator=(const DedicatedCore&) = delete;

  void exclude(std::jthread& thread) const;

 private:
  cpu_set_t all_;
  cpu_set_t others_;
};

}  // namespace streamgauge::bench
