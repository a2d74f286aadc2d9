#include "model.h"

#include <streamgauge/cuda/event.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <sstream>
#include <thread>
#include <utility>

#include "stand_in.h"

namespace stand_in {
namespace {

struct Injection {
  int countdown = 0;
  cudaError_t code = cudaSuccess;
};

struct State {
  std::mutex mutex;
  std::condition_variable progressed;
  std::list<Stream> streams;  // destroyed ones too, until they have drained
  std::array<Stream*, device_count> legacy{};
  // Handles are numbers that are never reused, so a destroyed one is always detected.
  std::uintptr_t last_handle = 0x100;
  std::map<cudaStream_t, Stream*> stream_handles;
  std::map<cudaEvent_t, Event> event_handles;
  std::map<const std::byte*, Allocation> allocations;
  std::map<std::string, Injection> injections;
  int hardware_queues = 0;
  bool deals_in_turn = false;
  int streams_dealt = 0;
  std::map<std::pair<int, int>, WorkPointer> last_work;  // by device and hardware queue
  std::vector<std::shared_ptr<Capture>> captures;        // in progress
  std::array<bool, device_count> has_context{};
  cudaError_t sticky = cudaSuccess;
  long calls = 0;
};

thread_local bool on_device_thread = false;

void exit_if_leaked() {
  if (live_handles() == 0) return;
  std::fprintf(stderr, "stand-in: %d handles leaked\n", live_handles());
  _exit(86);
}

State& state() {
  static State* const instance = [] {
    auto* const fresh = new State;  // never destroyed: workers outlive main
    if (const char* const wish = std::getenv("STAND_IN_FAIL")) {
      std::string call;
      int nth = 0;
      int code = 0;
      std::istringstream{wish} >> call >> nth >> code;
      fresh->injections[call] = {nth, static_cast<cudaError_t>(code)};
    }
    if (const char* const queues = std::getenv("STAND_IN_QUEUES")) {
      const char* const connections = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS");
      fresh->hardware_queues = std::stoi(connections != nullptr ? connections : queues);
    }
    if (const char* const seconds = std::getenv("STAND_IN_START")) {
      std::this_thread::sleep_for(std::chrono::duration<double>{std::stod(seconds)});
    }
    std::atexit(exit_if_leaked);
    return fresh;
  }();
  return *instance;
}

bool all_done(const std::vector<WorkPointer>& work) {
  return std::ranges::all_of(work, [](const WorkPointer& each) { return !each || each->done; });
}

void serve(Stream& stream) {
  on_device_thread = true;
  std::unique_lock lock{state().mutex};
  for (;;) {
    stream.wake_worker.wait(lock, [&] { return stream.destroyed || !stream.queue.empty(); });
    if (stream.queue.empty()) break;
    Work& work = *stream.queue.front();
    state().progressed.wait(lock, [&] { return all_done(work.after); });
    if (work.run && state().sticky == cudaSuccess) {
      lock.unlock();
      work.run();
      lock.lock();
    }
    work = {nullptr, {}, true, device_now()};
    stream.queue.pop_front();
    state().progressed.notify_all();
  }
  state().streams.remove_if([&](const Stream& each) { return &each == &stream; });
}

int least_used_queue(int device) {
  std::vector<int> users(state().hardware_queues);
  users.front() = 1;  // the legacy stream
  for (const auto& [handle, stream] : state().stream_handles) {
    if (stream->device == device) ++users.at(stream->hardware_queue);
  }
  return static_cast<int>(std::ranges::min_element(users) - users.begin());
}

template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(++state().last_handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

bool is_set(const char* variable, std::string_view value) {
  const char* const actual = std::getenv(variable);
  return actual != nullptr && actual == value;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void fail(const std::string& call, cudaError_t code, int nth) {
  const std::scoped_lock lock{state().mutex};
  state().injections[call] = {nth, code};
}

void share_queues(int count) {
  const std::scoped_lock lock{state().mutex};
  state().hardware_queues = count;
  state().deals_in_turn = true;
  state().streams_dealt = 0;
}

int live_handles() {
  streamgauge::cuda::clear_event_pools();
  const std::scoped_lock lock{state().mutex};
  return static_cast<int>(state().stream_handles.size() + state().event_handles.size()) +
         live_graphs();
}

long call_count() {
  const std::scoped_lock lock{state().mutex};
  return state().calls;
}

Call::Call(const char* name) : lock_{state().mutex} {
  if (on_device_thread) undefined(std::string{name} + " was called in a host function");
  ++state().calls;
  if (const auto found = state().injections.find(name); found != state().injections.end()) {
    require(--found->second.countdown != 0, found->second.code);
  }
  require(state().sticky == cudaSuccess, state().sticky);
}

void Call::require(bool holds, cudaError_t otherwise) {
  if (!holds) throw Failure{otherwise};  // NOLINT(bugprone-std-exception-baseclass)
}

void Call::undefined(const std::string& what) {
  std::fprintf(stderr, "stand-in: undefined behaviour: %s\n", what.c_str());
  std::abort();
}

void Call::poison(cudaError_t code) {
  const std::scoped_lock lock{state().mutex};
  state().sticky = code;
}

int& Call::current_device() {
  thread_local int device = 0;
  return device;
}

bool& Call::has_context(int device) { return state().has_context.at(device); }

Stream& Call::start_stream(unsigned flags, int priority) {
  has_context(current_device()) = true;
  Stream& stream = state().streams.emplace_back();
  stream.device = current_device();
  stream.flags = flags;
  stream.priority = priority;
  stream.id = ++state().last_handle;
  std::thread{serve, std::ref(stream)}.detach();
  return stream;
}

Stream& Call::stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy || handle == cudaStreamPerThread) {
    thread_local std::array<Stream*, device_count> per_thread{};
    const bool is_legacy = handle != cudaStreamPerThread;
    if (Capture* const capture = is_legacy ? blocking_capture() : nullptr) {
      capture->invalidated = true;
      require(false, cudaErrorStreamCaptureImplicit);
    }
    Stream*& stream = (is_legacy ? state().legacy : per_thread).at(current_device());
    if (stream == nullptr) stream = &start_stream(cudaStreamDefault, 0);
    stream->is_legacy = is_legacy;
    return *stream;
  }
  const auto found = state().stream_handles.find(handle);
  if (found == state().stream_handles.end()) undefined("a dead stream was used");
  return *found->second;
}

Event& Call::event(cudaEvent_t handle) {
  const auto found = state().event_handles.find(handle);
  if (found == state().event_handles.end()) undefined("a dead event was used");
  return found->second;
}

cudaStream_t Call::create_stream(unsigned flags, int priority) {
  auto* const handle = new_handle<cudaStream_t>();
  Stream& stream = start_stream(flags, priority);
  if (const int count = state().hardware_queues; count > 0) {
    stream.hardware_queue =
        state().deals_in_turn ? state().streams_dealt++ % count : least_used_queue(stream.device);
  }
  state().stream_handles[handle] = &stream;
  return handle;
}

void Call::destroy_stream(cudaStream_t handle) {
  Stream& doomed = stream(handle);
  if (doomed.captured.capture) undefined("a stream was destroyed while it was being captured");
  require(state().stream_handles.erase(handle) == 1, cudaErrorInvalidResourceHandle);
  doomed.destroyed = true;
  doomed.wake_worker.notify_one();
}

cudaEvent_t Call::create_event(unsigned flags) {
  auto* const handle = new_handle<cudaEvent_t>();
  state().event_handles[handle] = {current_device(), flags};
  return handle;
}

void Call::destroy_event(cudaEvent_t handle) {
  event(handle);
  state().event_handles.erase(handle);
}

std::map<const std::byte*, Allocation>& Call::allocations() { return state().allocations; }

std::vector<std::shared_ptr<Capture>>& Call::captures() { return state().captures; }

const Allocation* Call::find(const void* pointer, std::size_t bytes) {
  const auto* const first = static_cast<const std::byte*>(pointer);
  const auto above = allocations().upper_bound(first);
  if (above == allocations().begin()) return nullptr;
  const auto& [base, allocation] = *std::prev(above);
  return first + bytes <= base + allocation.bytes ? &allocation : nullptr;
}

std::vector<WorkPointer> Call::outstanding(const Stream& stream) {
  std::vector<WorkPointer> work;
  for (const Stream& other : state().streams) {
    const bool tied =
        stream.is_legacy && other.device == stream.device && other.flags != cudaStreamNonBlocking;
    if ((tied || &other == &stream) && !other.queue.empty()) work.push_back(other.queue.back());
  }
  return work;
}

WorkPointer Call::submit(Stream& stream, std::function<void()> run, WorkPointer after) {
  if (stream.captured.capture) {
    capture(stream, {std::move(run)});
    return nullptr;
  }
  state().progressed.wait(lock_, [&] { return stream.queue.size() < queue_depth; });
  const auto work = std::make_shared<Work>(Work{std::move(run), outstanding(stream), false, {}});
  if (after) work->after.push_back(std::move(after));
  const Stream* const legacy = state().legacy.at(stream.device);
  if (stream.flags != cudaStreamNonBlocking && legacy != nullptr && !legacy->queue.empty()) {
    work->after.push_back(legacy->queue.back());
  }
  if (state().hardware_queues > 0 || is_set("STAND_IN_ONE_QUEUE", "1")) {
    if (auto last = std::exchange(state().last_work[{stream.device, stream.hardware_queue}], work))
      work->after.push_back(last);
  }
  stream.queue.push_back(work);
  stream.wake_worker.notify_one();
  return work;
}

void Call::wait_for(const std::vector<WorkPointer>& work) {
  state().progressed.wait(lock_, [&] { return all_done(work); });
  require(state().sticky == cudaSuccess, state().sticky);
}

void Call::drain_device() {
  std::vector<WorkPointer> work;
  for (const Stream& stream : state().streams) {
    if (stream.device == current_device() && !stream.queue.empty())
      work.push_back(stream.queue.back());
  }
  wait_for(work);
}

}  // namespace stand_in
