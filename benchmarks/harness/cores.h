// The CPU cores that this process may use. A hardware thread counts as one.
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

// "More threads than cores", on any machine.
inline int crowd_size() { return 2 * usable_cores(); }

// Device::info().is_gpu, remembered because that call is slow. Not thread-safe.
bool is_gpu(Device device);

// For CaseSpec::cores: this many host threads must run at once.
std::function<int(Device)> for_threads(int count);
// For CaseSpec::cores: this many streams must run at once, which takes cores on a CPU device.
std::function<int(Device)> for_streams(int count);

// Where each stream is a thread, pins those threads to different cores for as long as they live.
void pin_to_different_cores(const std::vector<Stream>& streams);

// How many cores' worth of time the process's control groups allow it, if they set a limit. Threads
// that spin use it up, and then all are stopped until the next period. `root` is for tests.
std::optional<double> cpu_quota(const std::string& root = "");

// Pins the calling thread to its present core for a scope, and keeps chosen threads off that core.
// A new thread may start on ours, and the kernel takes longer to move it than a short run lasts.
// Does nothing where there is one core. Threads that start meanwhile inherit the pin.
class OwnCore {
 public:
  OwnCore();
  ~OwnCore();
  OwnCore(const OwnCore&) = delete;
  OwnCore& operator=(const OwnCore&) = delete;

  void keep_off(std::jthread& thread) const;

 private:
  cpu_set_t all_;
  cpu_set_t others_;
};

}  // namespace streamgauge::bench
