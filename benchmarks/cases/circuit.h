// Streams that depend on each other, and the device time of a pattern of work on them.
#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "cases/order.h"
#include "harness/case.h"

namespace streamgauge::bench {

// Makes the later work of `to` wait for all the work that `from` has so far.
using Link = std::function<void(const Stream& from, const Stream& to)>;

// A Link that records this event and waits for it.
Link link_by(const Event& event);

// Streams by number, each with an event of its own. Stream 0 is home.
class Circuit {
 public:
  explicit Circuit(std::vector<Stream> streams, Timing timing = Timing::off);

  // The same streams and events, where each launch is a mark in `trace`.
  Circuit traced(OrderTrace& trace) const;

  int size() const { return static_cast<int>(streams_.size()); }
  const Stream& home() const { return streams_.front(); }
  void launch(int stream, const probe::Work& work = {}) const;
  // One record on `from`, and a wait for it on each of `to`.
  void signal(int from, std::initializer_list<int> to) const;
  // The same by other means than the circuit's events.
  void link(int from, int to, const Link& how) const;
  // Makes each of two streams wait for the work that the other has so far.
  void exchange(int first, int second) const;
  // Makes the other streams wait for home.
  void fork() const;
  // Makes home wait for the other streams.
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

// A pattern that can be repeated any number of times between a fork and a join.
struct Shape {
  const char* name = "";
  const char* description = "";  // completes "Device time of ..."
  int streams = 0;
  int operations;  // launches, records and waits
  std::function<void(const Circuit&)> queue;
};

// Ping-pong, chain, fan-out, fan-in and diamond.
const std::vector<Shape>& shapes();
// A launch on each of two streams in turn.
Shape ping_pong(const Link& link);

// Queues a fork, the repetitions and a join.
void queue_between_fork_and_join(const Circuit& circuit, const Shape& shape, int repetitions);

// A proof repeats its shape, because a runtime may only fail once an event is used again.
constexpr int repetitions_in_a_proof = 9;

// Runs the shape with marks for launches, and fails the case unless they ran in order. Where the
// device has gates, it also shows that none of them runs while home is held.
void prove_order(const Circuit& circuit, const Shape& shape);
// The same for a ping-pong between two streams, by default through an untimed event.
void prove_order(const Stream& first, const Stream& second, const Link& link = {});
// Without a gate, for a shape in which the host waits.
void prove_order_without_gate(const Circuit& circuit, const Shape& shape);

// Times a shape behind a gate, so that the host's gaps stay out. It is repeated as often as a gate
// can hold, up to `most` times, and the repetitions share a fork, a join and two timestamps.
class ShapeTimer {
 public:
  // Proves the shape's order first.
  ShapeTimer(Circuit circuit, Shape shape, int most = 128);

  int repetitions() const { return repetitions_; }
  // The time of one repetition.
  Duration time() const;

 private:
  Circuit circuit_;
  Shape shape_;
  int repetitions_;
  Event start_;
  Event stop_;
};

}  // namespace streamgauge::bench
