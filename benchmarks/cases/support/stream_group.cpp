#include "cases/support/stream_group.h"

#include <algorithm>
#include <utility>
#include <variant>

namespace streamgauge::bench {
namespace {

void ring(const StreamGroup& group) {
  for (int i = 0; i < group.size(); ++i) {
    group.launch(i);
    group.signal(i, {(i + 1) % group.size()});
  }
}

void fan_out(const StreamGroup& group) {
  group.launch(0);
  group.signal(0, {1, 2, 3});
  for (const int i : {1, 2, 3}) group.launch(i);
}

void gather(const StreamGroup& group, std::initializer_list<int> sources) {
  for (const int i : sources) {
    group.launch(i);
    group.signal(i, {0});
  }
  group.launch(0);
}

void fan_in(const StreamGroup& group) { gather(group, {1, 2, 3}); }

void diamond(const StreamGroup& group) {
  group.launch(0);
  group.signal(0, {1, 2});
  gather(group, {1, 2});
}

// Returns how many repetitions fit behind a gate, in addition to two forks, two joins and two
// timestamps.
int repetitions_that_fit(const StreamGroup& group, const Shape& shape) {
  return (Gate::depth(group.primary().device()) - (2 * group.operations()) - 2) / shape.operations;
}

}  // namespace

Link link_by(const Event& event) {
  return [event](const Stream& from, const Stream& to) {
    event.record(from);
    to.wait(event);
  };
}

StreamGroup::StreamGroup(std::vector<Stream> streams, Timing timing)
    : streams_{std::move(streams)} {
  for (const auto& stream : streams_) events_.emplace_back(stream.device(), timing);
}

StreamGroup StreamGroup::traced(OrderTrace& trace) const {
  StreamGroup copy = *this;
  copy.trace_ = &trace;
  return copy;
}

void StreamGroup::launch(int stream, const probe::Work& work) const {
  // A traced group still runs copies, because a GPU uses a different engine for them than for
  // kernels.
  if (trace_ == nullptr || std::holds_alternative<probe::Copy>(work)) streams_[stream].launch(work);
  if (trace_ != nullptr) trace_->mark(stream, streams_[stream]);
}

void StreamGroup::wait(int stream, int source) const {
  streams_[stream].wait(events_[source]);
  if (trace_ != nullptr) trace_->expect_order(source, stream);
}

void StreamGroup::signal(int from, std::initializer_list<int> to) const {
  events_[from].record(streams_[from]);
  for (const int each : to) wait(each, from);
}

void StreamGroup::link(int from, int to, const Link& how) const {
  how(streams_[from], streams_[to]);
  if (trace_ != nullptr) trace_->expect_order(from, to);
}

void StreamGroup::exchange(int first, int second) const {
  for (const int each : {first, second}) events_[each].record(streams_[each]);
  wait(first, second);
  wait(second, first);
}

void StreamGroup::fork() const {
  events_[0].record(primary());
  for (int i = 1; i < size(); ++i) wait(i, 0);
}

void StreamGroup::join() const {
  for (int i = 1; i < size(); ++i) signal(i, {0});
}

void StreamGroup::synchronize() const {
  for (const auto& stream : streams_) stream.synchronize();
}

Axis shape_axis() {
  return {
      "shape",
      {{"ping_pong", "a launch on each of two streams in turn", ping_pong()},
       {"chain", "a launch on each of four streams in turn", Shape{4, 12, ring}},
       {"fan_out", "one launch followed by a dependent launch on each of three other streams",
        Shape{4, 8, fan_out}},
       {"fan_in", "a launch on each of three streams followed by a dependent launch on a fourth",
        Shape{4, 10, fan_in}},
       {"diamond",
        "one launch, two dependent launches on other streams, and one that waits for both",
        Shape{3, 11, diamond}}}};
}

Shape ping_pong() { return {2, 6, ring}; }

Shape ping_pong(const Link& link) {
  const auto queue = [link](const StreamGroup& group) {
    for (const int i : {0, 1}) {
      group.launch(i);
      group.link(i, 1 - i, link);
    }
  };
  return {.streams = 2, .operations = 6, .queue = queue};
}

void queue_between_fork_and_join(const StreamGroup& group, const Shape& shape, int repetitions) {
  group.fork();
  for (int i = 0; i < repetitions; ++i) shape.queue(group);
  group.join();
}

void prove_order(const StreamGroup& group, const Shape& shape) {
  const Device device = group.primary().device();
  // This also triggers any lazy loading, which must not happen behind a gate.
  prove_order_without_gate(group, shape);
  if (device.lacks(Capability::gates)) return;

  // Use half of the available queue, because the trace adds its own launches.
  const int repetitions =
      std::clamp(repetitions_that_fit(group, shape) / 2, 1, repetitions_in_a_proof);
  OrderTrace trace{device, group.size()};
  Gate gate{group.primary()};
  queue_between_fork_and_join(group.traced(trace), shape, repetitions);
  trace.require_nothing_runs();
  gate.open();
  group.primary().synchronize();
  trace.require_order_held();
}

void prove_order(const Stream& first, const Stream& second, const Link& link) {
  prove_order(StreamGroup{{first, second}}, link ? ping_pong(link) : ping_pong());
}

void prove_order_without_gate(const StreamGroup& group, const Shape& shape) {
  OrderTrace trace{group.primary().device(), group.size()};
  const StreamGroup traced = group.traced(trace);
  for (int i = 0; i < repetitions_in_a_proof; ++i) shape.queue(traced);
  group.synchronize();
  trace.require_order_held();
}

ShapeTimer::ShapeTimer(StreamGroup group, Shape shape, int max_repetitions)
    : group_{std::move(group)},
      shape_{std::move(shape)},
      repetitions_{std::min(repetitions_that_fit(group_, shape_), max_repetitions)},
      start_{group_.primary().device(), Timing::on},
      // Block, because a CPU back end may need this thread's core.
      stop_{start_.device(), Timing::on, Waiting::block} {
  require(repetitions_ > 0, "the shape fits in the queue behind a gate");
  prove_order(group_, shape_);
  queue_between_fork_and_join(group_, shape_, 1);  // This loads the shape's own kernels.
  group_.primary().synchronize();
}

Duration ShapeTimer::time() const {
  Gate gate{group_.primary()};
  group_.fork();  // The fork and the join wake every stream before the clock starts.
  group_.join();
  start_.record(group_.primary());
  queue_between_fork_and_join(group_, shape_, repetitions_);
  stop_.record(group_.primary());
  require(!start_.query(), "a record behind a gate is pending");
  gate.open();
  stop_.synchronize();
  return elapsed(start_, stop_) / repetitions_;
}

}  // namespace streamgauge::bench
