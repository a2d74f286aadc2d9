// The lstm family measures the cost of setting a library's handle to the current stream, and the
// overlap that is lost if the handle stays on the default stream.
#include <array>

#include "cases/support/stream_group.h"
#include "harness/worker_threads.h"
#include "lstm/batch.h"
#include "lstm/lstm.h"

namespace streamgauge::bench {
namespace {

void set_stream(Case& c, const std::array<Stream, 2>& streams) {
  constexpr int calls = 256;
  const DeviceGuard guard{c.device()};
  const auto library = lstm::make_library(c.device(), {1, 1, 1, 1, 1});
  c.sample(calls,
           [&] { return time_batch(calls, [&](int i) { library->set_stream(streams[i % 2]); }); });
}

STREAMGAUGE_CASE(
    "lstm/set_stream/same",
    "Host time of setting an LSTM library's handle to the stream that it already uses.",
    .skip_if = lstm::lacks_library) {
  const Stream stream = c.stream("a");
  set_stream(c, {stream, stream});
}

STREAMGAUGE_CASE("lstm/set_stream/other",
                 "Host time of setting an LSTM library's handle to a different stream.",
                 .skip_if = lstm::lacks_library) {
  set_stream(c, {c.stream("a"), c.stream("b")});
}

// The shape is small enough to be queued behind a gate, and to leave room on the device for a
// second LSTM.
lstm::Shape shape_for(Device device) {
  if (device.backend().streams_are_threads()) return {8, 2, 64, 64, 1};
  return {.steps = 32, .batch = 4, .inputs = 64, .hidden = 512, .layers = 1};
}

struct Job {
  Job(const Case& c, const char* role, lstm::Fault fault)
      : stream{c.stream(role)},
        layer{c.device(), shape_for(c.device()), fault},
        batch{c.device(), shape_for(c.device())} {}

  void queue() {
    const StreamGuard guard{stream};
    layer.forward(batch.x, batch.y);
  }

  Stream stream;
  lstm::Lstm layer;
  lstm::Batch batch;
};

// An LSTM step takes about as long as its launch, so without a gate this would measure the host's
// launch rate. Each job has its own thread and therefore its own handle, because a shared handle's
// internal streams would serialise the jobs.
void two_streams(Case& c, lstm::Fault fault) {
  std::array jobs{Job{c, "a", fault}, Job{c, "b", fault}};
  const Stream& primary = jobs[0].stream;
  const Stream legacy = default_stream(c.device());
  const DrainAtExit drain{c.device()};
  WorkerThreads second{c.device(), c.name() + " b", 1, [&](int) { jobs[1].queue(); }};
  const auto queue_both = [&] {
    jobs[0].queue();
    second.start();
    second.finish();
  };
  prove_order(primary, jobs[1].stream);
  queue_both();  // This triggers any lazy loading, which must not happen behind a gate.
  synchronize(c.device());
  c.sample(1, [&] {
    Gate gate{primary};
    wait_until_entered(gate, primary);
    jobs[1].stream.wait(primary);
    legacy.wait(primary);
    queue_both();
    return time_batch(1, [&](int) {
      gate.open();
      synchronize(c.device());
    });
  });
  for (const Job& job : jobs)
    require(job.batch.error(2) < 1e-4, "the outputs match the CPU reference");
}

STREAMGAUGE_CASE("lstm/two_streams/current_stream",
                 "Time to complete two queued LSTMs, with each handle set to its own stream.",
                 .needs = {Capability::gates}, .skip_if = lstm::lacks_library) {
  two_streams(c, lstm::Fault::none);
}

STREAMGAUGE_CASE("lstm/two_streams/default_stream",
                 "Time to complete two queued LSTMs, with both handles left on the default stream.",
                 .needs = {Capability::gates}, .skip_if = lstm::lacks_library) {
  two_streams(c, lstm::Fault::handle_not_set);
}

}  // namespace
}  // namespace streamgauge::bench
