// The overlap family measures how many streams run concurrently, and what prevents them from it.
#include "cases/overlap.h"

#include <streamgauge/backend/interface.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cases/support/connections.h"
#include "cases/support/stream_group.h"
#include "harness/cores.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;
using WallClock = std::chrono::steady_clock;

// This is much longer than a GPU takes to start a kernel. It is also much shorter than a CPU time
// slice, which matters because a preempted task would count as running.
constexpr std::chrono::nanoseconds task_length = 200us;
// A task that waits for its predecessor also delays any stream that shares its hardware queue.
constexpr int tasks_per_stream = 2;

// Calls `between` after queueing each stream's tasks. If `between` queues work on other streams,
// list them in `other_streams`, so that they also wait for the start event.
void overlap(Case& c, const std::vector<Stream>& streams, const std::function<void()>& between,
             const std::vector<Stream>& other_streams = {}) {
  const int count = static_cast<int>(streams.size());
  require(count * (tasks_per_stream + 1) <= Gate::depth(c.device()),
          "the tasks fit in the queue behind a gate");
  const StreamGroup group{streams};
  const Event start{c.device(), Timing::on};
  // Block, because a CPU back end may need this thread's core.
  const Event stop{c.device(), Timing::on, Waiting::block};
  if (count > 1) prove_order(streams.front(), streams.back(), link_by(start));
  c.sample(1, [&] {
    Gate gate{group.primary()};
    start.record(group.primary());
    for (int i = 1; i < count; ++i) streams[i].wait(start);
    for (const auto& stream : other_streams) stream.wait(start);
    for (int i = 0; i < count; ++i) {
      for (int task = 0; task < tasks_per_stream; ++task) group.launch(i, spin_for(task_length));
      between();
    }
    require(!start.query(), "a record behind a gate is pending");
    gate.open();
    group.join();  // Queue the join after opening the gate, because it might not fit behind it.
    stop.record(group.primary());
    stop.synchronize();
    for (const auto& stream : other_streams) stream.synchronize();
    const Duration took = elapsed(start, stop);
    c.tally("overlap", count * tasks_per_stream * task_length / took);
    return took;
  });
}

const Counters overlap_counters{{"overlap", "tasks", "higher"}};

STREAMGAUGE_CASE("overlap/streams/{streams}",
                 "Device time of two 200 us tasks per stream, on {streams}.",
                 .axes = {{"streams", {1, 2, 4, 8, 16, 32, 64}, "stream"}},
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .counters = overlap_counters) {
  overlap(c, c.streams(c.axis<int>("streams"), "work"), [] {});
}

STREAMGAUGE_CASE("overlap/connections/{connections}",
                 "Device time of two 200 us tasks per stream, on 32 streams, with "
                 "CUDA_DEVICE_MAX_CONNECTIONS={connections}.",
                 .axes = {{"connections", {1, 8, 32}}},
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .skip_if = is_not_cuda, .counters = overlap_counters,
                 .configure = set_max_connections) {
  overlap(c, c.streams(32, "work"), [] {});
}

STREAMGAUGE_CASE("overlap/default_stream/non_blocking",
                 "Device time of two 200 us tasks per stream, on 4 non-blocking streams, with a "
                 "launch on the default stream after each pair.",
                 .needs = {Capability::gates, Capability::timing, Capability::clock},
                 .counters = overlap_counters) {
  const Stream legacy = default_stream(c.device());
  overlap(c, c.streams(4, "work"), [&] { legacy.launch(); }, {legacy});
}

STREAMGAUGE_CASE("overlap/default_stream/blocking",
                 "Device time of two 200 us tasks per stream, on 4 blocking streams, with a launch "
                 "on the default stream after each pair.",
                 .needs = {Capability::gates, Capability::timing, Capability::clock,
                           Capability::blocking_streams},
                 .counters = overlap_counters) {
  // The default stream implicitly waits for blocking streams, so it needs no explicit wait.
  const Stream legacy = default_stream(c.device());
  overlap(c, c.streams(4, "work", {.blocking = true}), [&] { legacy.launch(); });
}

// The priority cases measure whether a high priority shortens the wait on a fully loaded device.
constexpr std::chrono::nanoseconds load_task_length = 100us;
constexpr int load_tasks_per_stream = 7;
// This is less than CUDA's number of hardware queues, so that the timed stream waits only for
// multiprocessors and not for a queue.
constexpr int streams_on_a_gpu = 4;

std::map<std::string_view, FillGpu>& gpu_loads() {
  static std::map<std::string_view, FillGpu> loads;
  return loads;
}

int load_streams(Device device) { return is_gpu(device) ? streams_on_a_gpu : crowd_size(); }

std::optional<std::string> cannot_be_filled(Device device) {
  if (is_gpu(device) && !gpu_loads().contains(device.backend().name())) {
    return "this back end has no task that fills its GPU, so priorities would have no effect";
  }
  if (load_streams(device) * (load_tasks_per_stream + 3) > Gate::depth(device)) {
    return "the queue behind a gate is too short for the work that would fill this device";
  }
  return std::nullopt;
}

void launch_task(const Stream& stream) {
  if (!is_gpu(stream.device())) return stream.launch(spin_for(load_task_length));
  gpu_loads().at(stream.device().backend().name())(stream, load_task_length);
}

void under_load(Case& c, int priority) {
  const int least = c.device().priority_range().least;
  const auto streams = c.streams(load_streams(c.device()), "load", {.priority = least});
  const StreamGroup load{streams};
  const Stream stream = c.stream("timed", {.priority = priority});
  const Event begun{c.device()};
  const Event ended{c.device(), Timing::off, Waiting::block};
  launch_task(load.primary());  // Load the kernel now, because that must not happen behind a gate.
  load.primary().synchronize();
  prove_order(streams.front(), streams.back());

  std::vector<Duration> reading;
  // The offset varies, so that launches are spread evenly over the duration of a load task.
  std::chrono::nanoseconds offset{};
  const auto attempt = [&] {
    Gate gate{load.primary()};
    load.fork();
    begun.record(load.primary());
    for (int i = 0; i < load_tasks_per_stream; ++i) std::ranges::for_each(streams, launch_task);
    load.join();
    ended.record(load.primary());
    const auto opened = WallClock::now();
    gate.open();
    begun.synchronize();
    offset = (offset + 37us) % load_task_length;
    probe::run(spin_for(offset));
    const bool running = !ended.query();
    reading = time_calls(1, [&](int) {
      stream.launch();
      stream.synchronize();
    });
    ended.synchronize();
    const auto serial_time = streams.size() * load_tasks_per_stream * load_task_length;
    require(!is_gpu(c.device()) || WallClock::now() - opened > 0.75 * serial_time,
            "each task of the load fills the GPU");
    return running;
  };
  c.sample_calls(1, [&] {
    retry_until("the load is running at the launch", attempt);
    return reading;
  });
}

STREAMGAUGE_CASE("overlap/priority/high",
                 "Host time of a launch and a synchronize at the highest priority, while streams "
                 "with the lowest priority fill the device with 100 us tasks.",
                 .needs = {Capability::gates, Capability::priorities, Capability::clock},
                 .skip_if = cannot_be_filled, .counters = tail_counters(), .tail_seconds = 1,
                 .revision = 2) {
  under_load(c, c.device().priority_range().greatest);
}

STREAMGAUGE_CASE("overlap/priority/same",
                 "Host time of a launch and a synchronize at the lowest priority, while streams "
                 "with the same priority fill the device with 100 us tasks.",
                 .needs = {Capability::gates, Capability::priorities, Capability::clock},
                 .skip_if = cannot_be_filled, .counters = tail_counters(), .tail_seconds = 1,
                 .revision = 2) {
  under_load(c, c.device().priority_range().least);
}

constexpr int max_launches = 4096;

// Counts the launches that return before a gate expires. If doubling the timeout gives about the
// same count, the queue was full. Otherwise the host was just too slow to fill it.
int queue_depth(const Stream& stream) {
  int before = -1;
  for (auto timeout = 8ms; timeout < 1s; timeout *= 2) {
    int depth = 0;
    behind_expiring_gate(stream, timeout, [&](const Gate& gate) {
      for (; depth < max_launches; ++depth) {
        stream.launch();
        if (gate.timed_out()) break;
      }
    });
    if (depth == max_launches || std::abs(depth - before) < depth / 32) return depth;
    before = depth;
  }
  require(false, "the queue fills at the same depth twice");
  return 0;
}

STREAMGAUGE_CASE("overlap/queue_depth",
                 "Host time per launch of filling half of a gated stream's queue. The queue's "
                 "depth is the number of launches until one blocks, up to 4,096.",
                 .needs = {Capability::gates},
                 .counters = {{"depth", "launches", "higher"}, {"limited", "bool", "neither"}}) {
  const Stream stream = c.stream("gated");
  const int depth = queue_depth(stream);
  const int launches = depth / 2;
  c.sample(launches, [&] {
    return behind_gate(stream, [&] { return time_batch(launches, [&](int) { stream.launch(); }); });
  });
  c.counter("depth", depth);
  c.counter("limited", depth < max_launches ? 1 : 0);
}

}  // namespace

bool add_gpu_load(std::string_view backend, FillGpu launch) {
  return gpu_loads().emplace(backend, std::move(launch)).second;
}

}  // namespace streamgauge::bench
