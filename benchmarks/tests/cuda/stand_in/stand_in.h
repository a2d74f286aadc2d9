// A stand-in for the CUDA runtime, written from its headers' documentation, so that the real CUDA
// back end runs in tests on a machine without a GPU. It is asynchronous, and strict where CUDA is
// merely undefined. No figure may ever come from it.
//
// It honours CUDA_LAUNCH_BLOCKING and CUDA_MODULE_LOADING, and these of its own:
//   STAND_IN_PROFILER=1          launches block, as under a profiler, and nothing else says so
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

// Makes the nth next call of that name fail, without doing anything. With cudaSuccess it is lost.
void fail(const std::string& call, cudaError_t code, int nth = 1);

// Deals the streams that are created from now on to this many hardware queues, in turn from the
// first, which is the legacy stream's. A queue runs its work in the order given. 0 ends that.
void share_queues(int count);

// Streams, events and graphs that were created and not yet destroyed, once the back end has
// given up its pooled events.
int live_handles();

// All calls so far, from any thread.
long call_count();

// While it lives, hears the name of each call just before it, on the caller's thread. The listener
// may delay the call, and may make calls of its own, which it does not hear. One at a time.
class Watch {
 public:
  explicit Watch(std::function<void(std::string_view call)> listener);
  ~Watch();
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
};

// From now on each empty kernel moves the clock that events read ahead by this much, at once.
void stretch_launches(std::chrono::nanoseconds length);

struct GraphShape {
  int nodes = 0;
  int depth = 0;  // nodes on the longest path

  bool operator==(const GraphShape&) const = default;
};

// Of the graph that was launched last.
GraphShape last_graph();

}  // namespace stand_in
