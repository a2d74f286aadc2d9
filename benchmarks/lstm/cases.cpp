// What does it cost to keep a library on the current stream, and what does it cost not to?
#include <array>

#include "cases/circuit.h"
#include "harness/crew.h"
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

STREAMGAUGE_CASE("lstm/set_stream/same",
                 "Host time of pointing an LSTM library's handle at the stream that it has.",
                 .unless = lstm::lacks_library) {
  const Stream stream = c.stream("a");
  set_stream(c, {stream, stream});
}

STREAMGAUGE_CASE("lstm/set_stream/other",
                 "Host time of pointing an LSTM library's handle at another stream.",
                 .unless = lstm::lacks_library) {
  set_stream(c, {c.stream("a"), c.stream("b")});
}

// Meant to fit behind a gate, and to leave the device room for a second.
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

// A step is as short as its launch, so without a gate the host's pace would be measured. Each job
// has a thread, and so a handle, of its own: a handle's internal streams would tie them together.
void two_streams(Case& c, lstm::Fault fault) {
  std::array jobs{Job{c, "a", fault}, Job{c, "b", fault}};
  const Stream& home = jobs[0].stream;
  const Stream legacy = default_stream(c.device());
  const DrainAtExit drain{c.device()};
  Crew second{c.device(), c.name() + " b", 1, [&](int) { jobs[1].queue(); }};
  const auto queue_both = [&] {
    jobs[0].queue();
    second.start();
    second.finish();
  };
  prove_order(home, jobs[1].stream);
  queue_both();  // whatever is loaded on first use must not be loaded behind a gate
  synchronize(c.device());
  c.sample(1, [&] {
    Gate gate{home};
    await_entry(gate, home);
    jobs[1].stream.wait(home);
    legacy.wait(home);
    queue_both();
    return time_batch(1, [&](int) {
      gate.open();
      synchronize(c.device());
    });
  });
  for (const Job& job : jobs) require(job.batch.error(2) < 1e-4, "the outputs are the CPU LSTM's");
}

STREAMGAUGE_CASE("lstm/two_streams/current_stream",
                 "Time until two queued LSTMs on two streams are done, with each handle set.",
                 .needs = {Capability::gates}, .unless = lstm::lacks_library) {
  two_streams(c, lstm::Fault::none);
}

STREAMGAUGE_CASE("lstm/two_streams/default_stream",
                 "Time until the same two are done, with the handles left on the default stream.",
                 .needs = {Capability::gates}, .unless = lstm::lacks_library) {
  two_streams(c, lstm::Fault::handle_not_set);
}

}  // namespace
}  // namespace streamgauge::bench
