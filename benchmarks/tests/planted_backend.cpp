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
using Lead = std::chrono::nanoseconds;  // of a stream's clock over the host's
using enum Operation;

struct World {
  Flaws flaws;
  std::thread::id planter;
  Lead of_default_stream{};
  Lead of_blocking_streams{};
} world;
std::atomic<long> waits{0};

Lead delay(Operation operation) {
  const auto found = world.flaws.delays.find(operation);
  return found == world.flaws.delays.end() ? Lead{} : found->second;
}

// After the call itself, so that a synchronize is not in the timestamps that it waits for.
void charge(Operation call) {
  if (std::this_thread::get_id() == world.planter) Clock::skipped += delay(call).count();
}

class Event;

class Stream {
 public:
  Stream(int device, StreamOptions options) : inner{device, options}, blocking_{options.blocking} {
    charge(create_stream);
  }
  static Stream default_stream(int device) { return Stream{host::Stream::default_stream(device)}; }
  Stream(Stream&&) = default;
  ~Stream() {
    if (native_handle() != nullptr) charge(destroy_stream);
  }

  bool query() const {
    const bool done = inner.query();
    charge(stream_query);
    return done;
  }
  void synchronize() const {
    inner.synchronize();
    charge(stream_sync);
  }

  void wait(const Event& event);
  void wait(const Stream& other) { follow(other.inner, other.lead); }

  void enqueue(Task&& function) const {
    inner.enqueue([function = std::move(function), late = delay(callback)]() mutable {
      Clock::skipped += late.count();
      function();
    });
    charge(Operation::enqueue);
  }
  template <class Work>
  void launch(const Work& work) {
    if (behind_gate_++ == world.flaws.queue_depth) inner.synchronize();
    if (const auto time = world.flaws.kernel_burns; time.count() > 0) {
      inner.enqueue([time] { burn(time); });
    }
    inner.launch(work);
    advance(std::is_same_v<Work, probe::Copy> ? copy : kernel);
    charge(Operation::launch);
  }
  void launch(const probe::Hold& gate) {
    behind_gate_ = 0;
    const bool holds_nothing = gate.state->open != 0;
    inner.launch(gate);
    if (holds_nothing) charge(Operation::launch);
  }

  int device() const { return inner.device(); }
  int priority() const { return inner.priority(); }
  std::uint64_t id() const { return inner.id(); }
  void* native_handle() const { return inner.native_handle(); }

  host::Stream inner;
  Lead lead{};

 private:
  explicit Stream(host::Stream stream) : inner{std::move(stream)}, is_default_{true} {}

  void follow(const auto& other, Lead its_lead) {
    ++waits;
    if (world.flaws.waits_hold) inner.wait(other);
    lead = std::max(lead, its_lead + delay(hop));
    charge(Operation::wait);
  }

  // The default stream and the blocking ones take turns, though only by their clocks.
  void advance(Operation work) {
    if (blocking_) lead = std::max(lead, world.of_default_stream);
    if (is_default_) lead = std::max(lead, world.of_blocking_streams);
    lead += delay(work);
    if (blocking_) world.of_blocking_streams = std::max(world.of_blocking_streams, lead);
    if (is_default_) world.of_default_stream = lead;
  }

  bool blocking_ = false;
  bool is_default_ = false;
  int behind_gate_ = 0;
};

class Event {
 public:
  Event(int device, Timing timing, Waiting waiting)
      : inner{device, Timing::off, waiting}, timing_{timing} {
    charge(create_event);
  }

  void record(Stream& stream) {
    if (timing_ == Timing::on) {
      stream.lead += delay(stamp);
      time_ = std::make_shared<Lead>();
      stream.inner.enqueue([time = time_, ahead = stream.lead, tick = world.flaws.tick] {
        *time = (Clock::now().time_since_epoch() + ahead) / tick * tick;
      });
    }
    inner.record(stream.inner);
    lead = stream.lead;
    charge(Operation::record);
  }
  bool query() const {
    const bool done = inner.query();
    charge(done ? query_done : query_pending);
    return done;
  }
  void synchronize() const {
    inner.synchronize();
    charge(event_sync);
  }
  Duration since(const Event& start) const {
    if (!time_ || !start.time_ || !inner.query() || !start.inner.query()) {
      throw Error{Cause::misuse, "only complete, timed records have a time"};
    }
    charge(read_elapsed);
    return *time_ - *start.time_;
  }

  host::Event inner;
  Lead lead{};

 private:
  Timing timing_;
  std::shared_ptr<Lead> time_;
};

void Stream::wait(const Event& event) { follow(event.inner, event.lead); }

struct Hooks : host::Hooks {
  using Stream = planted::Stream;
  using Event = planted::Event;

  static constexpr std::string_view name = "planted";
  static constexpr bool streams_are_threads = false;  // cases are to treat it as they do a GPU
  static constexpr bool has_unbounded_queues = false;

  static std::optional<std::string> lacks(int /*index*/, Capability /*capability*/) {
    return std::nullopt;
  }
  static void synchronize(int index) {
    host::Hooks::synchronize(index);
    charge(device_sync);
  }
  static void* allocate(int index, std::size_t bytes, Memory memory) {
    charge(Operation::allocate);
    return host::Hooks::allocate(index, bytes, memory);
  }
  static void release(int index, void* pointer, Memory memory) noexcept {
    if (world.flaws.release_synchronizes) host::Hooks::synchronize(index);
    host::Hooks::release(index, pointer, memory);
    charge(Operation::release);
  }
};

}  // namespace

Planting::Planting(Flaws flaws) { world = {std::move(flaws), std::this_thread::get_id()}; }

Planting::~Planting() {
  world = {};
  Clock::skipped = 0;
}

long waits_so_far() { return waits; }

Device device() { return {backend_of<Hooks>(), 0}; }

std::chrono::nanoseconds cpu_time(clockid_t of) {
  timespec now{};
  clock_gettime(of, &now);
  return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

void burn(std::chrono::microseconds time) {
  for (const auto start = cpu_time(); cpu_time() - start < time;) {
  }
}

}  // namespace streamgauge::planted
