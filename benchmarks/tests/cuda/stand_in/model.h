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
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace stand_in {

constexpr int device_count = 2;
constexpr int greatest_priority = -5;

// One entry of a stream. Never changed by the host once it is queued.
struct Work {
  std::function<void()> run;
  std::vector<std::shared_ptr<const Work>> after;
  bool done = false;
  std::chrono::steady_clock::time_point finished;
};
using WorkPointer = std::shared_ptr<const Work>;

struct Stream {
  int device = 0;
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  bool is_legacy = false;
  bool destroyed = false;
  std::deque<std::shared_ptr<Work>> queue{};  // the front stays while it runs
  std::condition_variable stirred{};          // for its worker alone
};

struct Event {
  int device;
  unsigned flags;
  WorkPointer record{};
};

struct Allocation {
  std::size_t bytes;
  bool on_host;
};

// An API call's view of the state, with the mutex held.
class Call {
 public:
  // A CUDA error, on its way to becoming the call's result.
  struct Refusal {
    cudaError_t code;
  };

  explicit Call(const char* name);

  static void require(bool holds, cudaError_t otherwise);
  // What CUDA leaves undefined ends the process.
  [[noreturn]] static void undefined(const std::string& what);

  static int& current_device();
  Stream& stream(cudaStream_t handle);
  Event& event(cudaEvent_t handle);
  cudaStream_t create_stream(unsigned flags, int priority);
  void destroy_stream(cudaStream_t handle);
  cudaEvent_t create_event(unsigned flags);
  void destroy_event(cudaEvent_t handle);
  std::map<const std::byte*, Allocation>& allocations();
  // The allocation that holds all these bytes, if any.
  const Allocation* find(const void* pointer, std::size_t bytes);

  // Blocks while the stream's queue is full.
  WorkPointer submit(Stream& stream, std::function<void()> run, WorkPointer after = nullptr);
  // The last work of the stream, and of those that the legacy stream's rules tie to it.
  std::vector<WorkPointer> outstanding(const Stream& stream);
  void wait_for(const std::vector<WorkPointer>& work);
  void drain_device();

  // From now on every call fails, and no more work runs.
  static void poison(cudaError_t code);

 private:
  Stream& start_stream(unsigned flags, int priority);

  std::unique_lock<std::mutex> lock_;
};

cudaError_t& last_error();
bool is_set(const char* variable, std::string_view value);

// Runs `body(call)` as the API function of that name, and makes its refusal the last error.
// A body may return cudaErrorNotReady, which is a status and not an error.
template <class Body>
cudaError_t api(const char* name, Body body) {
  try {
    Call call{name};
    if constexpr (std::is_void_v<decltype(body(call))>) {
      body(call);
      return cudaSuccess;
    } else {
      return body(call);
    }
  } catch (const Call::Refusal& refusal) {
    return last_error() = refusal.code;
  }
}

}  // namespace stand_in
