// Groups of streams that depend on each other, and the device time of patterns of work on them.
#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "cases/support/order_trace.h"
#include "harness/case.h"

namespace streamgauge::bench {

// Makes all future work on `to` wait for the work that is already queued on `from`.
using Link = std::function<void(const Stream& from, const Stream& to)>;

// Returns a Link that records this event and waits for it.
Link link_by(const Event& event);

// Numbered streams, each with its own event. Stream 0 is the primary stream.
class StreamGroup {
 public:
  explicit StreamGroup(std::vector<Stream> streams, Timing timing = Timing::off);

  // Returns a group of the same streams and events, in which each launch adds a mark to `trace`.
  StreamGroup traced(OrderTrace& trace) const;

  int size() const { return static_cast<int>(streams_.size()); }
  const Stream& primary() const { return streams_.front(); }
  void launch(int stream, const probe::Work& work = {}) const;
  // Records an event on `from`, and makes each stream in `to` wait for it.
  void signal(int from, std::initializer_list<int> to) const;
  // Makes `to` wait for `from` through `how`, instead of through the group's events.
  void link(int from, int to, const Link& how) const;
  // Makes each of two streams wait for the work that is already queued on the other.
  void exchange(int first, int second) const;
  // Makes the other streams wait for the primary stream.
  void fork() const;
  // Makes the primary stream wait for the other streams.
  void join() const;
  // Blocks until every stream is idle.
  void synchronize() const;
  // The number of records and waits in one fork and one join.
  int operations() const { return (3 * size()) - 2; }

 private:
  void wait(int stream, int source) const;

  std::vector<Stream> streams_;
  std::vector<Event> events_;
  OrderTrace* trace_ = nullptr;
};

// A pattern of work that can be repeated any number of times between a fork and a join.
struct Shape {
  int streams = 0;
  int operations;  // The number of launches, records and waits in one repetition.
  std::function<void(const StreamGroup&)> queue;
};

// The axis "shape". Its variants are ping_pong, chain, fan_out, fan_in and diamond, and each has a
// Shape as its object.
Axis shape_axis();
// A launch on each of two streams in turn, linked by the group's events or by `link`.
Shape ping_pong();
Shape ping_pong(const Link& link);

// Queues a fork, the repetitions and a join.
void queue_between_fork_and_join(const StreamGroup& group, const Shape& shape, int repetitions);

// A proof repeats its shape, because some runtimes fail only when an event is reused.
constexpr int repetitions_in_a_proof = 9;

// Runs the shape with marks in place of launches, and fails the case unless they ran in order. If
// the device has gates, also checks that no mark runs while the primary stream is gated.
void prove_order(const StreamGroup& group, const Shape& shape);
// Proves the order of a ping-pong between two streams. The default link is an untimed event.
void prove_order(const Stream& first, const Stream& second, const Link& link = {});
// Proves the order without using a gate, for a shape in which the host synchronizes.
void prove_order_without_gate(const StreamGroup& group, const Shape& shape);

// Times a shape that is queued behind a gate, so that the time excludes the host's gaps between
// launches. The shape is repeated as often as fits behind the gate, up to `max_repetitions` times.
// All repetitions share one fork, one join and two timestamps.
class ShapeTimer {
 public:
  // The constructor proves the shape's order.
  ShapeTimer(StreamGroup group, Shape shape, int max_repetitions = 128);

  int repetitions() const { return repetitions_; }
  // Returns the device time of one repetition.
  Duration time() const;

 private:
  StreamGroup group_;
  Shape shape_;
  int repetitions_;
  Event start_;
  Event stop_;
};

}  // namespace streamgauge::bench
