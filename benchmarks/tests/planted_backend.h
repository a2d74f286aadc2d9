// The back end "planted": the host back end, in which chosen operations seem to take minutes.
//
// Nothing is waited for. A call of the host skips the cases' Clock ahead. Work on the device puts
// its stream's own clock ahead, waits carry that lead to other streams, and timestamps include it.
// So a case's time says which operations lie on its critical path, on a machine under any load.
#pragma once

#include <streamgauge/device.h>

#include <chrono>
#include <ctime>
#include <map>
#include <optional>

namespace streamgauge::planted {

enum class Operation {
  // On the device.
  stamp,  // a timed record
  kernel,
  copy,
  hop,       // a wait
  callback,  // starting a host function
  // Calls of the thread that did the planting.
  launch,
  enqueue,
  record,
  wait,
  stream_query,
  query_done,  // of an event
  query_pending,
  stream_sync,
  event_sync,
  device_sync,
  read_elapsed,
  create_event,
  create_stream,
  destroy_stream,
  allocate,
  release,
};

struct Flaws {
  std::map<Operation, std::chrono::seconds> delays{};
  std::chrono::nanoseconds tick{1};           // of timestamps
  std::chrono::microseconds kernel_burns{0};  // real CPU time
  std::optional<int> queue_depth{};           // launches behind a gate before one blocks
  bool release_synchronizes = false;
  bool waits_hold = true;
};

// Gives the device these flaws for a scope, and puts the clock back afterwards.
class Planting {
 public:
  explicit Planting(Flaws flaws);
  ~Planting();
  Planting(const Planting&) = delete;
  Planting& operator=(const Planting&) = delete;
};

Device device();
// How often one of its streams has been made to wait, since the process began.
long waits_so_far();

std::chrono::nanoseconds cpu_time(clockid_t of = CLOCK_THREAD_CPUTIME_ID);
// Keeps the calling thread busy for this much CPU time.
void burn(std::chrono::microseconds time);

}  // namespace streamgauge::planted
