// What does a launch cost?
#include <atomic>
#include <map>
#include <new>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "harness/case.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

// Deals the launches to the streams in turn.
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

STREAMGAUGE_CASE("launch/throughput", "Host time per launch of a burst, until it has drained.",
                 .counters = cpu_counters()) {
  burst(c, {c.stream("work")}, 512);
}

STREAMGAUGE_CASE("launch/crowded",
                 "Host time per launch of a burst that is dealt to twice as many streams as cores, "
                 "until all have drained.",
                 .counters = cpu_counters() + Counters{{"streams", "streams", "neither"}}) {
  burst(c, c.streams(crowd_size(), "work"), 128);
  c.counter("streams", crowd_size());
}

STREAMGAUGE_CASE("launch/enqueue", "Host time of a launch on a stream that is running a gate.",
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

// Polls for a word that launched work writes, and reads the clock as soon as it is there.
class WritePoller {
 public:
  // A query or a yield delays the reading, so on a GPU the first comes long after a launch has
  // started. A worker on a CPU may need our core sooner.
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
    insist("launched work starts", [&] {
      stream_.query();  // CUDA need not start work otherwise
      std::this_thread::yield();
      return poll();
    });
    return seen;
  }

 private:
  Stream stream_;
  int polls_per_query_;
};

int for_host_and_stream(Device device) { return is_gpu(device) ? 1 : 2; }

// A back end never releases such memory, so each device has one for the whole process.
void* gate_memory(Device device) {
  static auto* const memory = new std::map<std::string, void*>;
  void*& address = (*memory)[device.name()];
  if (address == nullptr) {
    address = device.backend().allocate_mailboxes(device.index(), sizeof(probe::GateState));
  }
  return address;
}

// The moments at which the host makes a launch, and at which its work starts.
struct Start {
  Clock::time_point launched;
  alignas(64) Clock::time_point started;  // a stream's thread may write it
};

// A thread reads the host's clock itself. Polling for it would add the way back, which is about
// half of a round trip between two cores.
void start_on_a_thread(const Stream& stream, Start& start) {
  start.launched = Clock::now();
  stream.enqueue([&start] { start.started = Clock::now(); });
}

// The work is a gate that is already open, because it begins with a plain store. A mark begins with
// an atomic operation, which on a GPU crosses the bus and comes back.
void start_on_a_device(const Stream& stream, const WritePoller& poller, Start& start) {
  const Device device = stream.device();
  auto* const state = ::new (gate_memory(device)) probe::GateState{};
  std::atomic_ref{state->open} = 1;  // with a fence, so that the launch need not wait for it
  start.launched = Clock::now();
  stream.launch(probe::Hold{state, 0});
  start.started = poller.time_of([&] { return std::atomic_ref{state->entered} != 0; });
  device.backend().gate_opened(device.index(), *state);
}

STREAMGAUGE_CASE("launch/to_start",
                 "Time from a launch on an idle stream until its work starts, which on a GPU is "
                 "when the host sees its first store.",
                 .needs = {Capability::gates, Capability::marks},
                 .counters = tail_counters() + Counters{{"round_trip_ns", "ns", "neither"}},
                 .revision = 2, .cores = for_host_and_stream) {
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

// The time includes one reading of the clock.
STREAMGAUGE_CASE(
    "launch/to_host",
    "Time from the host seeing a launch's last write until a stream synchronize returns.",
    .needs = {Capability::gates, Capability::marks}, .counters = tail_counters(),
    .cores = for_host_and_stream) {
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

}  // namespace
}  // namespace streamgauge::bench
