// The launch family measures the cost and the latency of a launch, and which calls block
// while a stream is busy.
#include "cases/launch.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// Distributes the launches over the streams in round-robin order.
void burst(Case& c, const std::vector<Stream>& streams, int each) {
  const int launches = each * static_cast<int>(streams.size());
  c.sample(launches, [&] {
    const auto start = Clock::now();
    for (int i = 0; i < each; ++i) {
      for (const auto& stream : streams) stream.launch();
    }
    for (const auto& stream : streams) stream.synchronize();
    return Duration{Clock::now() - start} / launches;
  });
}

STREAMGAUGE_CASE("launch/throughput", "Host time per launch of a burst and its synchronize.",
                 .core = true, .counters = cpu_counters()) {
  burst(c, {c.stream("work")}, 512);
}

STREAMGAUGE_CASE("launch/crowded",
                 "Host time per launch of a burst that is spread over twice as many streams as "
                 "cores, including a synchronize of each.",
                 .counters = cpu_counters() + Counters{{"streams", "streams", "neither"}}) {
  burst(c, c.streams(crowd_size(), "work"), 128);
  c.counter("streams", crowd_size());
}

STREAMGAUGE_CASE("launch/enqueue", "Host time of a launch on a stream that is blocked by a gate.",
                 .needs = {Capability::gates}) {
  constexpr int launches = 128;
  const Stream stream = c.stream("gated");
  c.sample(launches, [&] {
    return behind_gate(stream, [&] {
      const auto cost = time_batch(launches, [&](int) { stream.launch(); });
      require(!stream.query(), "launches behind a gate are pending");
      return cost;
    });
  });
}

// Polls for a value that launched work writes, and reads the clock as soon as it appears.
class WritePoller {
 public:
  // A query or a yield would delay the reading. On a GPU, the poller therefore spins for much
  // longer than the launch latency before it does either. On a CPU device it yields sooner, because
  // the worker may need this thread's core.
  explicit WritePoller(Stream stream)
      : stream_{std::move(stream)},
        polls_per_query_{is_gpu(stream_.device()) ? 1 << 18 : 1 << 10} {}

  template <class Written>
  Clock::time_point time_of(Written written) const {
    Clock::time_point seen;
    const auto poll = [&] {
      for (int i = 0; i < polls_per_query_; ++i) {
        if (!written()) continue;
        seen = Clock::now();
        return true;
      }
      return false;
    };
    if (poll()) return seen;
    retry_until("launched work starts", [&] {
      stream_.query();  // CUDA may not start queued work until the stream is queried.
      std::this_thread::yield();
      return poll();
    });
    return seen;
  }

 private:
  Stream stream_;
  int polls_per_query_;
};

// Back ends never release this kind of memory, so it is allocated once per device.
void* gate_memory(Device device) {
  static auto* const memory = new std::map<std::string, void*>;
  void*& address = (*memory)[device.name()];
  if (address == nullptr) {
    address = device.backend().allocate_mailboxes(device.index(), sizeof(probe::GateState));
  }
  return address;
}

// The times at which the host makes a launch and at which the work starts.
struct Start {
  Clock::time_point launched;
  // This has its own cache line, because a stream's thread may write it.
  alignas(64) Clock::time_point started;
};

// If the stream is a thread, the work reads the host's clock itself. Polling would add about half
// of a round trip between two cores.
void start_on_a_thread(const Stream& stream, Start& start) {
  start.launched = Clock::now();
  stream.enqueue([&start] { start.started = Clock::now(); });
}

// The work is a gate that is already open, because a gate begins with a plain store. A mark begins
// with an atomic operation, which on a GPU needs a round trip over the bus.
void start_on_a_device(const Stream& stream, const WritePoller& poller, Start& start) {
  const Device device = stream.device();
  auto* const state = ::new (gate_memory(device)) probe::GateState{};
  // This store includes a fence, so that the timed launch does not have to wait for it.
  std::atomic_ref{state->open} = 1;
  start.launched = Clock::now();
  stream.launch(probe::Hold{state, 0});
  start.started = poller.time_of([&] { return std::atomic_ref{state->entered} != 0; });
  device.backend().gate_opened(device.index(), *state);
}

STREAMGAUGE_CASE("launch/to_start",
                 "Time from a launch on an idle stream until its work starts. On a GPU, that is "
                 "when the host sees the work's first store.",
                 .needs = {Capability::gates, Capability::marks},
                 .counters = tail_counters() + Counters{{"round_trip_ns", "ns", "neither"}},
                 .revision = 2, .min_cores = for_streams(2)) {
  const Stream stream = c.stream("work");
  const WritePoller poller{stream};
  const bool on_a_thread = c.device().backend().streams_are_threads();
  Start start;
  const DrainAtExit drain{c.device()};
  c.sample_calls(1, [&] {
    on_a_thread ? start_on_a_thread(stream, start) : start_on_a_device(stream, poller, start);
    stream.synchronize();
    c.tally("round_trip_ns", Duration{Clock::now() - start.launched - clock_cost()}.count());
    return std::vector<Duration>{start.started - start.launched - clock_cost()};
  });
}

// The time includes one read of the clock.
STREAMGAUGE_CASE(
    "launch/to_host",
    "Time from the host seeing a launch's last write until a stream synchronize returns.",
    .needs = {Capability::gates, Capability::marks}, .counters = tail_counters(),
    .min_cores = for_streams(2)) {
  const Stream stream = c.stream("work");
  const WritePoller poller{stream};
  c.sample_calls(1, [&] {
    Log log{c.device()};
    log.mark(stream, 0);
    const auto seen = poller.time_of([&] { return !log.entries().empty(); });
    stream.synchronize();
    return std::vector<Duration>{Clock::now() - seen};
  });
}

STREAMGAUGE_CASE("launch/host_function",
                 "Host time of enqueueing an empty host function and synchronizing its stream.",
                 .counters = cpu_counters()) {
  constexpr int trips = 16;
  int ran = 0;
  const Stream stream = c.stream("work");
  const DrainAtExit drain{c.device()};
  c.sample(trips, [&] {
    ran = 0;
    const auto cost = time_batch(trips, [&](int) {
      stream.enqueue([&ran] { ++ran; });
      stream.synchronize();
    });
    require(ran == trips, "every host function has run");
    return cost;
  });
}

constexpr std::size_t bytes = 4096;
// A driver can serve a small allocation from memory that it has already mapped. This size is too
// large for that.
constexpr std::size_t large_bytes = std::size_t{4} << 20U;

void copy(Case& c) {
  const Buffer source{c.device(), bytes, Memory::host};
  const Buffer destination{c.device(), bytes};
  std::fill_n(source.data(), bytes, std::byte{1});
  const DrainAtExit drain{c.device()};
  time_while_busy(c, [&](const Stream& busy) {
    busy.launch(probe::Copy{destination.data(), source.data(), bytes});
  });
}

void fill(Case& c) {
  const Buffer buffer{c.device(), bytes};
  const DrainAtExit drain{c.device()};
  time_while_busy(c,
                  [&](const Stream& busy) { busy.launch(probe::Fill{buffer.data(), 1, bytes}); });
}

void host_function(Case& c) {
  time_while_busy(c, [](const Stream& busy) { busy.enqueue([] {}); });
}

template <class Object, auto... arguments>
void create(Case& c) {
  std::optional<Object> object;
  time_while_busy(
      c, [&](const Stream&) { object.emplace(c.device(), arguments...); }, [&] { object.reset(); });
}

template <class Object, auto... arguments>
void destroy(Case& c) {
  std::optional<Object> object;
  time_while_busy(
      c, [&](const Stream&) { object.reset(); }, [&] { object.emplace(c.device(), arguments...); });
}

struct BusyCall {
  void (*measure)(Case&);
  bool needs_memory = true;
};

const Axis busy_calls{
    "call",
    {{"copy", "queueing a 4 KiB copy from pinned memory", BusyCall{copy}},
     {"fill", "queueing a 4 KiB fill", BusyCall{fill}},
     {"host_function", "enqueueing a host function", BusyCall{host_function, false}},
     {"create_stream", "creating another stream", BusyCall{create<Stream>, false}},
     {"destroy_stream", "destroying another stream", BusyCall{destroy<Stream>, false}},
     {"allocate", "allocating 4 MiB on the device", BusyCall{create<Buffer, large_bytes>}},
     {"free", "freeing 4 MiB on the device", BusyCall{destroy<Buffer, large_bytes>}},
     {"allocate_host", "allocating 4 MiB of pinned memory",
      BusyCall{create<Buffer, large_bytes, Memory::host>}},
     {"free_host", "freeing 4 MiB of pinned memory",
      BusyCall{destroy<Buffer, large_bytes, Memory::host>}}}};

void add_memory_need(CaseSpec& spec) {
  if (spec.axis<BusyCall>("call").needs_memory) spec.needs.push_back(Capability::memory);
}

STREAMGAUGE_CASE("launch/while_busy/{call}",
                 "Host time of {call}, while a stream is busy for 1 ms.", .axes = {busy_calls},
                 .needs = {Capability::gates}, .counters = while_busy_counters(),
                 .configure = add_memory_need) {
  c.axis<BusyCall>("call").measure(c);
}

}  // namespace

void time_while_busy(Case& c, const std::function<void(const Stream&)>& call,
                     const std::function<void()>& prepare, StreamOptions busy_options) {
  const Stream stream = c.stream("busy", busy_options);
  // A single call that returns while the gate is closed proves that the call does not block.
  bool blocks = true;
  const auto time = [&](std::chrono::milliseconds timeout) {
    Duration cost{};
    prepare();
    behind_expiring_gate(stream, timeout, [&](const Gate& gate) {
      cost = time_individually(1, [] {}, [&] { call(stream); });
      blocks &= gate.timed_out();
    });
    return cost;
  };
  c.sample(1, [&] { return time(1ms); });
  // Retry with longer timeouts, to distinguish a slow call from a blocking one.
  for (auto timeout = 4ms; blocks && timeout <= 64ms; timeout *= 4) time(timeout);
  c.counter("blocks", blocks ? 1 : 0);
}

}  // namespace streamgauge::bench
