// The "planted" back end is the host back end with simulated delays of minutes in selected
// operations.
//
// Nothing actually waits. A host call advances the cases' Clock. Device work advances a clock
// offset that belongs to its stream. Waits propagate that offset to other streams, and timestamps
// include it. A case's time therefore shows which operations are on its critical path, regardless
// of the machine's load.
#pragma once

#include <streamgauge/device.h>

#include <chrono>
#include <ctime>
#include <map>
#include <optional>

namespace streamgauge::planted {

enum class Operation {
  // Work on the device.
  stamp,  // A timed record.
  kernel,
  copy,
  hop,       // A wait for another stream.
  callback,  // The start of a host function.
  // Host calls, which are delayed only on the thread that created the ScopedFlaws.
  launch,
  enqueue,
  record,
  wait,
  stream_query,
  query_done,  // A query of a complete event.
  query_pending,
  stream_sync,
  event_sync,
  device_sync,
  read_elapsed,
  get_device,
  set_device,
  create_event,
  create_stream,
  destroy_stream,
  allocate,
  release,
};

struct Flaws {
  std::map<Operation, std::chrono::seconds> delays{};
  std::chrono::nanoseconds tick{1};              // The resolution of timestamps.
  std::chrono::microseconds kernel_cpu_time{0};  // The real CPU time that each launch uses.
  std::optional<int> queue_depth{};              // The number of launches that fit behind a gate.
  bool release_synchronizes = false;
  bool waits_work = true;
};

// Applies these flaws to the device for a scope, and resets the clock afterwards.
class ScopedFlaws {
 public:
  explicit ScopedFlaws(Flaws flaws);
  ~ScopedFlaws();
  ScopedFlaws(const ScopedFlaws&) = delete;
  ScopedFlaws& operator=(const ScopedFlaws&) = delete;
};

Device device();
// Returns the number of waits on this back end's streams since the process started.
long waits_so_far();

std::chrono::nanoseconds cpu_time(clockid_t of = CLOCK_THREAD_CPUTIME_ID);
// Spins until the calling thread has used this much CPU time.
void use_cpu(std::chrono::microseconds time);

}  // namespace streamgauge::planted
