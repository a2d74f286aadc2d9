// How many streams run at once, and what keeps them from it?
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "cases/circuit.h"
#include "cases/parameter.h"

namespace streamgauge::bench {
namespace {

using namespace std::chrono_literals;

// Long beside a GPU's pace of starting kernels, and short beside a CPU's time slice: a task that is
// preempted counts as running.
constexpr Length task_length = 200us;
// A task that waits for its predecessor holds up whatever shares its hardware queue.
constexpr int tasks_per_stream = 2;

// `between` is called after each stream has been given its tasks. What it gives to `bystanders`
// waits for the start too.
void overlap(Case& c, const std::vector<Stream>& streams, const std::function<void()>& between,
             const std::vector<Stream>& bystanders = {}) {
  const int count = static_cast<int>(streams.size());
  require(count * (tasks_per_stream + 1) <= Gate::depth(c.device()), "a gate can hold the tasks");
  const Circuit circuit{streams};
  const Event start{c.device(), Timing::on};
  const Event stop{c.device(), Timing::on, Waiting::block};  // a CPU back end needs our core
  if (count > 1) prove_order(streams.front(), streams.back(), link_by(start));
  c.sample(1, [&] {
    Gate gate{circuit.home()};
    start.record(circuit.home());
    for (int i = 1; i < count; ++i) streams[i].wait(start);
    for (const auto& stream : bystanders) stream.wait(start);
    for (int i = 0; i < count; ++i) {
      for (int task = 0; task < tasks_per_stream; ++task) circuit.launch(i, spin_for(task_length));
      between();
    }
    require(!start.query(), "a record behind a gate is pending");
    gate.open();
    circuit.join();  // while the tasks run, since a gate need not hold this too
    stop.record(circuit.home());
    stop.synchronize();
    for (const auto& stream : bystanders) stream.synchronize();
    const Duration took = elapsed(start, stop);
    c.tally("overlap", count * tasks_per_stream * task_length / took);
    return took;
  });
}

CaseSpec overlap_case(const std::string& name, const std::string& streams,
                      std::function<void(Case&)> run) {
  return {.run = std::move(run),
          .name = "overlap/" + name,
          .description = fmt::format("Device time of two tasks of {} on each of {}.",
                                     in_words(task_length), streams),
          .needs = {Capability::gates, Capability::timing, Capability::clock},
          .counters = {{"overlap", "tasks", "higher"}}};
}

std::function<void(Case&)> on_streams(int count) {
  return [count](Case& c) { overlap(c, c.streams(count, "work"), [] {}); };
}

void add_connections(int connections) {
  auto spec = overlap_case(
      fmt::format("connections/{}", connections),
      fmt::format("32 streams, with CUDA_DEVICE_MAX_CONNECTIONS={}", connections), on_streams(32));
  spec.unless = only_on_cuda();
  spec.environment = {{"CUDA_DEVICE_MAX_CONNECTIONS", std::to_string(connections)}};
  add_case(std::move(spec));
}

void add_default_stream(bool blocking) {
  const auto run = [blocking](Case& c) {
    const Stream legacy = default_stream(c.device());
    // Blocking streams hold it back by themselves.
    const auto bystanders = blocking ? std::vector<Stream>{} : std::vector{legacy};
    overlap(c, c.streams(4, "work", {.blocking = blocking}), [&] { legacy.launch(); }, bystanders);
  };
  auto spec = overlap_case(blocking ? "default_stream/blocking" : "default_stream/non_blocking",
                           fmt::format("4 {}blocking streams, with a launch on the default stream "
                                       "after each pair",
                                       blocking ? "" : "non-"),
                           run);
  if (blocking) spec.needs.push_back(Capability::blocking_streams);
  add_case(std::move(spec));
}

const bool added = [] {
  for (const int count : {1, 2, 4, 8, 16, 32, 64}) {
    add_case(overlap_case(fmt::format("streams/{}", count), counted(count, "stream"),
                          on_streams(count)));
  }
  for (const int connections : {1, 8, 32}) add_connections(connections);
  for (const bool blocking : {false, true}) add_default_stream(blocking);
  return true;
}();

}  // namespace
}  // namespace streamgauge::bench
