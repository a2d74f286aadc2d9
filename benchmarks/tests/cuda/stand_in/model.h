// The stand-in's state. One mutex guards all of it.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <vector>

namespace stand_in {

constexpr int device_count = 2;
constexpr int greatest_priority = -5;
constexpr int resident_threads = 1024;

// One entry of a stream. The host does not change it after it is queued.
struct Work {
  std::function<void()> run;
  std::vector<std::shared_ptr<const Work>> after;
  bool done = false;
  std::chrono::steady_clock::time_point finished;
};
using WorkPointer = std::shared_ptr<const Work>;

// One entry of a graph. With an external event, it waits on that or records it.
struct Node {
  std::function<void()> run;
  std::set<std::size_t> after{};
  cudaEvent_t waits_on = nullptr;
  cudaEvent_t records = nullptr;
};

struct Stream;

struct Capture {
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  std::vector<Stream*> streams;  // The origin comes first. Empty after the capture has ended.
  std::vector<Node> nodes{};
  bool invalidated = false;
};

// The position of a stream or an event in a capture. It follows the nodes in `tips`.
struct Captured {
  std::shared_ptr<Capture> capture;
  std::set<std::size_t> tips;
};

struct Stream {
  int device = 0;
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  int hardware_queue = 0;
  bool is_legacy = false;
  bool destroyed = false;
  std::deque<std::shared_ptr<Work>> queue{};  // The first entry stays queued while it runs.
  std::condition_variable wake_worker{};      // Only the stream's worker waits on this.
  Captured captured{};
};

struct Event {
  int device;
  unsigned flags;
  WorkPointer record{};
  Captured captured{};
};

enum class Place { device, pool, pinned };

struct Allocation {
  std::size_t bytes;
  Place place;
};

// An API call's view of the state, with the mutex held.
class Call {
 public:
  // An exception that api() converts to the call's return code.
  struct Failure {
    cudaError_t code;
  };

  explicit Call(const char* name);

  static void require(bool holds, cudaError_t otherwise);
  // Ends the process, for a use of the API whose behaviour CUDA leaves undefined.
  [[noreturn]] static void undefined(const std::string& what);

  static int& current_device();
  bool& has_context(int device);
  Stream& stream(cudaStream_t handle);
  Event& event(cudaEvent_t handle);
  cudaStream_t create_stream(unsigned flags, int priority);
  void destroy_stream(cudaStream_t handle);
  cudaEvent_t create_event(unsigned flags);
  void destroy_event(cudaEvent_t handle);
  std::map<const std::byte*, Allocation>& allocations();
  // Returns the allocation that contains the whole range, if any.
  const Allocation* find(const void* pointer, std::size_t bytes);

  // Blocks while the stream's queue is full. A capturing stream gains a node, and nothing is
  // queued.
  WorkPointer submit(Stream& stream, std::function<void()> run, WorkPointer after = nullptr);
  // Returns the last work of the stream and of the streams that it implicitly synchronizes with.
  std::vector<WorkPointer> outstanding(const Stream& stream);
  void wait_for(const std::vector<WorkPointer>& work);
  void drain_device();

  // The restrictions of stream capture. Each violation invalidates the capture.
  std::vector<std::shared_ptr<Capture>>& captures();
  void capture(Stream& stream, Node node);
  void refuse_if_captured(const Captured& subject, cudaError_t code);
  // For calls that a graph could not replay, such as cudaMalloc, or any query.
  void refuse_if_unsafe();
  // The capture on a blocking stream that makes the current legacy stream unusable, if any.
  Capture* blocking_capture();

  // From now on every call fails, and no more work runs.
  static void poison(cudaError_t code);

 private:
  Stream& start_stream(unsigned flags, int priority);

  std::unique_lock<std::mutex> lock_;
};

cudaError_t& last_error();
std::chrono::steady_clock::time_point device_now();
void notify_watch(std::string_view call);
bool is_set(const char* variable, std::string_view value);

// Creates a graph from the nodes of a finished capture.
cudaGraph_t create_graph(std::vector<Node> nodes);
int live_graphs();

// The implementations that the runtime API and the driver API share.
cudaError_t query_stream(Call& call, cudaStream_t stream);
void synchronize_stream(Call& call, cudaStream_t stream);
void record_event(Call& call, cudaEvent_t event, cudaStream_t stream, unsigned flags);
void wait_event(Call& call, cudaStream_t stream, cudaEvent_t event, unsigned flags);

// Runs `body(call)` as the API function of that name, and stores a failure in `error`.
// A body may return cudaErrorNotReady, which is a status and not an error.
template <class Body>
cudaError_t api(const char* name, Body body, cudaError_t& error = last_error()) {
  try {
    notify_watch(name);
    Call call{name};
    if constexpr (std::is_void_v<decltype(body(call))>) {
      body(call);
      return cudaSuccess;
    } else {
      return body(call);
    }
  } catch (const Call::Failure& failure) {
    return error = failure.code;
  }
}

}  // namespace stand_in
