// A stand-in for the CUDA runtime, written from its headers' documentation, so that the real CUDA
// back end runs in tests on a machine without a GPU. It is asynchronous, and it treats undefined
// behaviour as an error. Never publish a timing that was measured on it.
//
// It honours CUDA_LAUNCH_BLOCKING and CUDA_MODULE_LOADING, and these variables of its own:
//   STAND_IN_PROFILER=1          launches block, as under a profiler, with no other sign of it
//   STAND_IN_ONE_QUEUE=1         nothing overlaps: a device runs all work in the order given
//   STAND_IN_DISPLAY=1           the devices say that they have a display watchdog
//   STAND_IN_MPS=1               the devices say that they are shared through MPS
//   STAND_IN_QUEUES=N            a new stream gets the least used of N hardware queues;
//                                CUDA_DEVICE_MAX_CONNECTIONS overrides the number
//   STAND_IN_START=SECONDS       the first call takes this long, as starting a driver does
//   STAND_IN_FAIL="CALL N CODE"  the Nth call of that name fails with that code
// A process that ends with a stream, an event or a graph still alive exits with status 86.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace stand_in {

constexpr int queue_depth = 1024;

// Makes the nth next call of that name return `code` without doing anything. With cudaSuccess, the
// call is silently dropped.
void fail(const std::string& call, cudaError_t code, int nth = 1);

// Assigns new streams to this many hardware queues in turn, starting with the queue of the legacy
// stream. A queue runs its work in submission order. A count of 0 turns sharing off.
void share_queues(int count);

// Releases the back end's pooled events, and returns the number of streams, events and graphs that
// have not been destroyed.
int live_handles();

// Returns the number of calls so far, from all threads.
long call_count();

// Passes the name of each call to a listener just before the call, on the caller's thread. The
// listener may delay the call, and may make calls of its own, which are not reported to it. Only
// one Watch may exist at a time.
class Watch {
 public:
  explicit Watch(std::function<void(std::string_view call)> listener);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
};

// Makes each empty kernel advance the clock of events by this much, without taking any real time.
void stretch_launches(std::chrono::nanoseconds length);

struct GraphShape {
  int nodes = 0;
  int depth = 0;  // The number of nodes on the longest path.

  bool operator==(const GraphShape&) const = default;
};

// Returns the shape of the graph that was launched last.
GraphShape last_graph();

}  // namespace stand_in
