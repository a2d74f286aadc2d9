#include "planted_backend.h"

#include <streamgauge/backend/adapter.h>
#include <streamgauge/host/hooks.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>
#include <utility>

#include "harness/stopwatch.h"

namespace streamgauge::planted {
namespace {

using bench::Clock;
using Offset = std::chrono::nanoseconds;  // How far a stream's clock is ahead of the host's.
using enum Operation;

struct Simulation {
  Flaws flaws;
  std::thread::id measuring_thread;
  Offset default_stream_offset{};
  Offset blocking_streams_offset{};
} simulation;
std::atomic<long> waits{0};

Offset delay(Operation operation) {
  const auto found = simulation.flaws.delays.find(operation);
  return found == simulation.flaws.delays.end() ? Offset{} : found->second;
}

// Call this after the operation, so that the delay of a synchronize does not affect the timestamps
// that it waits for.
void add_host_delay(Operation call) {
  if (std::this_thread::get_id() == simulation.measuring_thread)
    Clock::skipped += delay(call).count();
}

class Event;

class Stream {
 public:
  Stream(int device, StreamOptions options) : inner{device, options}, blocking_{options.blocking} {
    add_host_delay(create_stream);
  }
  static Stream default_stream(int device) { return Stream{host::Stream::default_stream(device)}; }
  Stream(Stream&&) = default;
  ~Stream() {
    if (native_handle() != nullptr) add_host_delay(destroy_stream);
  }

  bool query() const {
    const bool done = inner.query();
    add_host_delay(stream_query);
    return done;
  }
  void synchronize() const {
    inner.synchronize();
    add_host_delay(stream_sync);
  }

  void wait(const Event& event);
  void wait(const Stream& other) { follow(other.inner, other.offset); }

  void enqueue(Task&& function) const {
    inner.enqueue([function = std::move(function), late = delay(callback)]() mutable {
      Clock::skipped += late.count();
      function();
    });
    add_host_delay(Operation::enqueue);
  }
  template <class Work>
  void launch(const Work& work) {
    if (behind_gate_++ == simulation.flaws.queue_depth) inner.synchronize();
    if (const auto time = simulation.flaws.kernel_cpu_time; time.count() > 0) {
      inner.enqueue([time] { use_cpu(time); });
    }
    inner.launch(work);
    advance(std::is_same_v<Work, probe::Copy> ? copy : kernel);
    add_host_delay(Operation::launch);
  }
  void launch(const probe::Hold& gate) {
    behind_gate_ = 0;
    const bool already_open = gate.state->open != 0;
    inner.launch(gate);
    if (already_open) add_host_delay(Operation::launch);
  }

  int device() const { return inner.device(); }
  int priority() const { return inner.priority(); }
  std::uint64_t id() const { return inner.id(); }
  void* native_handle() const { return inner.native_handle(); }

  host::Stream inner;
  Offset offset{};

 private:
  explicit Stream(host::Stream stream) : inner{std::move(stream)}, is_default_{true} {}

  void follow(const auto& other, Offset other_offset) {
    ++waits;
    if (simulation.flaws.waits_work) inner.wait(other);
    offset = std::max(offset, other_offset + delay(hop));
    add_host_delay(Operation::wait);
  }

  // The default stream and the blocking streams are serialised, but only in their simulated clocks.
  void advance(Operation work) {
    if (blocking_) offset = std::max(offset, simulation.default_stream_offset);
    if (is_default_) offset = std::max(offset, simulation.blocking_streams_offset);
    offset += delay(work);
    if (blocking_)
      simulation.blocking_streams_offset = std::max(simulation.blocking_streams_offset, offset);
    if (is_default_) simulation.default_stream_offset = offset;
  }

  bool blocking_ = false;
  bool is_default_ = false;
  int behind_gate_ = 0;
};

class Event {
 public:
  Event(int device, Timing timing, Waiting waiting)
      : inner{device, Timing::off, waiting}, timing_{timing} {
    add_host_delay(create_event);
  }

  void record(Stream& stream) {
    if (timing_ == Timing::on) {
      stream.offset += delay(stamp);
      time_ = std::make_shared<Offset>();
      stream.inner.enqueue([time = time_, ahead = stream.offset, tick = simulation.flaws.tick] {
        *time = (Clock::now().time_since_epoch() + ahead) / tick * tick;
      });
    }
    inner.record(stream.inner);
    offset = stream.offset;
    add_host_delay(Operation::record);
  }
  bool query() const {
    const bool done = inner.query();
    add_host_delay(done ? query_done : query_pending);
    return done;
  }
  void synchronize() const {
    inner.synchronize();
    add_host_delay(event_sync);
  }
  Duration since(const Event& start) const {
    if (!time_ || !start.time_ || !inner.query() || !start.inner.query()) {
      throw Error{Cause::misuse, "only complete, timed records have a time"};
    }
    add_host_delay(read_elapsed);
    return *time_ - *start.time_;
  }

  host::Event inner;
  Offset offset{};

 private:
  Timing timing_;
  std::shared_ptr<Offset> time_;
};

void Stream::wait(const Event& event) { follow(event.inner, event.offset); }

struct Hooks : host::Hooks {
  using Stream = planted::Stream;
  using Event = planted::Event;

  static constexpr std::string_view name = "planted";
  // The cases should treat this back end like a GPU.
  static constexpr bool streams_are_threads = false;
  static constexpr bool has_unbounded_queues = false;

  static std::optional<std::string> lacks(int /*index*/, Capability /*capability*/) {
    return std::nullopt;
  }
  static int current_index() {
    add_host_delay(get_device);
    return host::Hooks::current_index();
  }
  static void set_current_index(int index) {
    host::Hooks::set_current_index(index);
    add_host_delay(set_device);
  }
  static void synchronize(int index) {
    host::Hooks::synchronize(index);
    add_host_delay(device_sync);
  }
  static void* allocate(int index, std::size_t bytes, Memory memory) {
    add_host_delay(Operation::allocate);
    return host::Hooks::allocate(index, bytes, memory);
  }
  static void release(int index, void* pointer, Memory memory) noexcept {
    if (simulation.flaws.release_synchronizes) host::Hooks::synchronize(index);
    host::Hooks::release(index, pointer, memory);
    add_host_delay(Operation::release);
  }
};

}  // namespace

ScopedFlaws::ScopedFlaws(Flaws flaws) {
  simulation = {std::move(flaws), std::this_thread::get_id()};
}

ScopedFlaws::~ScopedFlaws() {
  simulation = {};
  Clock::skipped = 0;
}

long waits_so_far() { return waits; }

Device device() { return {backend_of<Hooks>(), 0}; }

std::chrono::nanoseconds cpu_time(clockid_t of) {
  timespec now{};
  clock_gettime(of, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

void use_cpu(std::chrono::microseconds time) {
  for (const auto start = cpu_time(); cpu_time() - start < time;) {
  }
}

}  // namespace streamgauge::planted
