#include "cases/circuit.h"

#include <algorithm>
#include <utility>
#include <variant>

namespace streamgauge::bench {
namespace {

void ring(const Circuit& on, int streams) {
  for (int i = 0; i < streams; ++i) {
    on.launch(i);
    on.signal(i, {(i + 1) % streams});
  }
}

void fan_out(const Circuit& on) {
  on.launch(0);
  on.signal(0, {1, 2, 3});
  for (const int i : {1, 2, 3}) on.launch(i);
}

void gather(const Circuit& on, std::initializer_list<int> sources) {
  for (const int i : sources) {
    on.launch(i);
    on.signal(i, {0});
  }
  on.launch(0);
}

void diamond(const Circuit& on) {
  on.launch(0);
  on.signal(0, {1, 2});
  gather(on, {1, 2});
}

// How many repetitions a gate can hold, beside two forks, two joins and two timestamps.
int room_for(const Circuit& circuit, const Shape& shape) {
  return (Gate::depth(circuit.home().device()) - (2 * circuit.operations()) - 2) / shape.operations;
}

}  // namespace

Link link_by(const Event& event) {
  return [event](const Stream& from, const Stream& to) {
    event.record(from);
    to.wait(event);
  };
}

Circuit::Circuit(std::vector<Stream> streams, Timing timing) : streams_{std::move(streams)} {
  for (const auto& stream : streams_) events_.emplace_back(stream.device(), timing);
}

Circuit Circuit::traced(OrderTrace& trace) const {
  Circuit copy = *this;
  copy.trace_ = &trace;
  return copy;
}

void Circuit::launch(int stream, const probe::Work& work) const {
  // A trace keeps its copies, because a GPU runs them on another engine than kernels.
  if (trace_ == nullptr || std::holds_alternative<probe::Copy>(work)) streams_[stream].launch(work);
  if (trace_ != nullptr) trace_->mark(stream, streams_[stream]);
}

void Circuit::wait(int stream, int source) const {
  streams_[stream].wait(events_[source]);
  if (trace_ != nullptr) trace_->expect_order(source, stream);
}

void Circuit::signal(int from, std::initializer_list<int> to) const {
  events_[from].record(streams_[from]);
  for (const int each : to) wait(each, from);
}

void Circuit::link(int from, int to, const Link& how) const {
  how(streams_[from], streams_[to]);
  if (trace_ != nullptr) trace_->expect_order(from, to);
}

void Circuit::exchange(int first, int second) const {
  for (const int each : {first, second}) events_[each].record(streams_[each]);
  wait(first, second);
  wait(second, first);
}

void Circuit::fork() const {
  events_[0].record(home());
  for (int i = 1; i < size(); ++i) wait(i, 0);
}

void Circuit::join() const {
  for (int i = 1; i < size(); ++i) signal(i, {0});
}

void Circuit::synchronize() const {
  for (const auto& stream : streams_) stream.synchronize();
}

const std::vector<Shape>& shapes() {
  static const std::vector<Shape> all{
      {"ping_pong", "a launch on each of two streams in turn", 2, 6,
       [](const Circuit& on) { ring(on, 2); }},
      {"chain", "a launch on each of four streams in turn", 4, 12,
       [](const Circuit& on) { ring(on, 4); }},
      {"fan_out", "a launch, and one that waits for it on each of three other streams", 4, 8,
       fan_out},
      {"fan_in", "a launch on each of three streams, and one on a fourth that waits for all", 4, 10,
       [](const Circuit& on) { gather(on, {1, 2, 3}); }},
      {"diamond", "a launch, two on other streams that wait for it, and one that waits for both", 3,
       11, diamond}};
  return all;
}

Shape ping_pong(const Link& link) {
  const auto queue = [link](const Circuit& on) {
    for (const int i : {0, 1}) {
      on.launch(i);
      on.link(i, 1 - i, link);
    }
  };
  return {.streams = 2, .operations = 6, .queue = queue};
}

void queue_between_fork_and_join(const Circuit& circuit, const Shape& shape, int repetitions) {
  circuit.fork();
  for (int i = 0; i < repetitions; ++i) shape.queue(circuit);
  circuit.join();
}

void prove_order(const Circuit& circuit, const Shape& shape) {
  const Device device = circuit.home().device();
  // This also loads whatever is loaded on first use, which must not happen behind a gate.
  prove_order_without_gate(circuit, shape);
  if (device.lacks(Capability::gates)) return;

  // Half the room, since a trace adds launches of its own.
  const int repetitions = std::clamp(room_for(circuit, shape) / 2, 1, repetitions_in_a_proof);
  OrderTrace trace{device, circuit.size()};
  Gate gate{circuit.home()};
  queue_between_fork_and_join(circuit.traced(trace), shape, repetitions);
  trace.require_nothing_runs();
  gate.open();
  circuit.home().synchronize();
  trace.require_order_held();
}

void prove_order(const Stream& first, const Stream& second, const Link& link) {
  prove_order(Circuit{{first, second}}, link ? ping_pong(link) : shapes().front());
}

void prove_order_without_gate(const Circuit& circuit, const Shape& shape) {
  OrderTrace trace{circuit.home().device(), circuit.size()};
  const Circuit traced = circuit.traced(trace);
  for (int i = 0; i < repetitions_in_a_proof; ++i) shape.queue(traced);
  circuit.synchronize();
  trace.require_order_held();
}

ShapeTimer::ShapeTimer(Circuit circuit, Shape shape, int most)
    : circuit_{std::move(circuit)},
      shape_{std::move(shape)},
      repetitions_{std::min(room_for(circuit_, shape_), most)},
      start_{circuit_.home().device(), Timing::on},
      stop_{start_.device(), Timing::on, Waiting::block} {  // a CPU back end needs our core
  require(repetitions_ > 0, "a gate can hold the shape");
  prove_order(circuit_, shape_);
  queue_between_fork_and_join(circuit_, shape_, 1);  // loads the shape's own kernels
  circuit_.home().synchronize();
}

Duration ShapeTimer::time() const {
  Gate gate{circuit_.home()};
  circuit_.fork();  // with the join, wakes every stream before the clock starts
  circuit_.join();
  start_.record(circuit_.home());
  queue_between_fork_and_join(circuit_, shape_, repetitions_);
  stop_.record(circuit_.home());
  require(!start_.query(), "a record behind a gate is pending");
  gate.open();
  stop_.synchronize();
  return elapsed(start_, stop_) / repetitions_;
}

}  // namespace streamgauge::bench
