// Does a stream's priority shorten its wait on a device that is full?
#include "cases/priority.h"

#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cases/circuit.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::steady_clock;

constexpr Length task_length = 100us;
constexpr int tasks_per_stream = 7;
// Fewer than CUDA has hardware queues, so that the timed stream waits for cores and not in a queue.
constexpr int streams_on_a_gpu = 4;

std::map<std::string_view, FillGpu>& gpu_loads() {
  static std::map<std::string_view, FillGpu> loads;
  return loads;
}

int load_streams(Device device) { return is_gpu(device) ? streams_on_a_gpu : crowd_size(); }

std::optional<std::string> cannot_be_filled(Device device) {
  if (is_gpu(device) && !gpu_loads().contains(device.backend().name())) {
    return "this back end has no work that fills its GPU, so priorities would not show";
  }
  if (load_streams(device) * (tasks_per_stream + 3) > Gate::depth(device)) {
    return "a gate cannot hold enough work to fill this device";
  }
  return std::nullopt;
}

void launch_task(const Stream& stream) {
  if (!is_gpu(stream.device())) return stream.launch(spin_for(task_length));
  gpu_loads().at(stream.device().backend().name())(stream, task_length);
}

void under_load(Case& c, int priority) {
  const int least = c.device().priority_range().least;
  const auto streams = c.streams(load_streams(c.device()), "load", {.priority = least});
  const Circuit load{streams};
  const Stream stream = c.stream("timed", {.priority = priority});
  const Event begun{c.device()};
  const Event ended{c.device(), Timing::off, Waiting::block};
  launch_task(load.home());  // a kernel must not be loaded behind a gate
  load.home().synchronize();
  prove_order(streams.front(), streams.back());

  std::vector<Duration> reading;
  Length offset{};  // moves the launch through a task, so that no moment in it is favoured
  const auto attempt = [&] {
    Gate gate{load.home()};
    load.fork();
    begun.record(load.home());
    for (int i = 0; i < tasks_per_stream; ++i) std::ranges::for_each(streams, launch_task);
    load.join();
    ended.record(load.home());
    const auto opened = WallClock::now();
    gate.open();
    begun.synchronize();
    offset = (offset + 37us) % task_length;
    probe::run(spin_for(offset));
    const bool running = !ended.query();
    reading = time_calls(1, [&](int) {
      stream.launch();
      stream.synchronize();
    });
    ended.synchronize();
    const auto one_by_one = streams.size() * tasks_per_stream * task_length;
    require(!is_gpu(c.device()) || WallClock::now() - opened > 0.75 * one_by_one,
            "each task of the load fills the GPU");
    return running;
  };
  c.sample_calls(1, [&] {
    insist("the load is running at the launch", attempt);
    return reading;
  });
}

STREAMGAUGE_CASE("overlap/priority/high",
                 "Host time of a launch and a synchronize at the greatest priority, while streams "
                 "of the least priority fill the device with tasks of 100 us.",
                 .needs = {Capability::gates, Capability::priorities, Capability::clock},
                 .unless = cannot_be_filled, .counters = tail_counters(), .tail_seconds = 1,
                 .revision = 2) {
  under_load(c, c.device().priority_range().greatest);
}

STREAMGAUGE_CASE("overlap/priority/same",
                 "Host time of a launch and a synchronize, while streams of the same, least "
                 "priority fill the device with tasks of 100 us.",
                 .needs = {Capability::gates, Capability::priorities, Capability::clock},
                 .unless = cannot_be_filled, .counters = tail_counters(), .tail_seconds = 1,
                 .revision = 2) {
  under_load(c, c.device().priority_range().least);
}

}  // namespace

bool add_gpu_load(std::string_view backend, FillGpu launch) {
  return gpu_loads().emplace(backend, std::move(launch)).second;
}

}  // namespace streamgauge::bench
