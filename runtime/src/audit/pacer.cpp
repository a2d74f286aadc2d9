#include "pacer.h"

#include <streamgauge/error.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <utility>

#include "waiting.h"

namespace streamgauge::auditing {

using Kind = Submission::Kind;

Pacer::Pacer(const Stream& own, Options options, Timeouts timeouts)
    : own_{own}, options_{options}, timeouts_{timeouts}, lanes_{Lane{own}}, last_used_{own} {
  if (!options.side) slowed_ = own;
  delay_if_slowed(lanes_.front(), Holds::nothing_known);
}

Pacer::Lane& Pacer::lane_of(const Stream& stream) {
  const auto known = std::ranges::find(lanes_, stream, &Lane::stream);
  if (known != lanes_.end()) return *known;
  if (!end_of_slowing_ && stream != default_stream(stream.device())) {
    if (options_.side == side_streams_.size()) slowed_ = stream;
    side_streams_.push_back(stream);
  }
  return lanes_.emplace_back(Lane{stream});
}

// Work that goes directly to a native handle is not observed. The gates before a wait and after a
// record still hold such work.
void Pacer::observe(const Submission& submission) {
  const auto& [kind, stream, event] = submission;
  Lane& lane = lane_of(stream);
  if (options_.in_program_order) {
    if (kind == Kind::before_work || kind == Kind::before_foreign_work) {
      follow_program_order(stream);
    }
  } else if (kind == Kind::before_work || kind == Kind::before_foreign_work) {
    const bool forked_work = kind == Kind::before_work && lane.forked;
    delay_if_slowed(lane, forked_work ? Holds::forked_work : Holds::possible_work);
  } else if (kind == Kind::after_record) {
    records_.insert_or_assign(&event->interface(), Point{*event, lane.behind});
    delay_if_slowed(lane, Holds::nothing_known);
  } else if (kind == Kind::before_wait) {
    delay_if_slowed(lane, Holds::possible_work);
    const auto record = records_.find(&event->interface());
    if (record == records_.end()) return;
    lane.forked = true;
    if (record->second.behind <= lane.behind) return;
    add_checkpoint(lane);
    lane.behind = record->second.behind;
  }
}

void Pacer::follow_program_order(const Stream& stream) {
  if (stream != last_used_) stream.wait(std::exchange(last_used_, stream));
}

void Pacer::end_call() { follow_program_order(own_); }

void Pacer::delay_if_slowed(Lane& lane, Holds holds) {
  if (lane.stream != slowed_ || end_of_slowing_) return;
  if (lane.behind > 0 && !options_.gates_every_piece) return;
  // This can block on a full launch queue, so it must not hold the mutex.
  auto gate = std::make_unique<Gate>(
      lane.stream, std::chrono::duration_cast<std::chrono::nanoseconds>(timeouts_.gate));
  const std::scoped_lock lock{delays_mutex_};
  delays_.push_back({std::move(gate), holds});
  lane.behind = delays_.size();
}

void Pacer::add_checkpoint(const Lane& lane) {
  checkpoints_.push_back({Event{own_.device()}, lane.behind});
  checkpoints_.back().event.record(lane.stream);
}

void Pacer::watch(const std::function<void()>& function) {
  const ThreadMonitor caller;
  // Declared before the promise. On an exception, the broken promise then ends the watchdog.
  std::future<void> watchdog;
  std::promise<void> returned;
  watchdog = std::async(std::launch::async, [&, done = returned.get_future()] {
    std::exception_ptr timeout;
    while (caller.stalls(done, stalled_ ? timeouts_.hidden_work : timeouts_.first_stall)) {
      stalled_ = true;
      try {
        open_next();
      } catch (const Error&) {  // the call may need the remaining gates to open too
        timeout = std::current_exception();
      }
    }
    if (timeout) std::rethrow_exception(timeout);
  });
  function();
  returned.set_value();
  watchdog.get();
}

void Pacer::stop_slowing() {
  add_checkpoint(lanes_.front());
  if (slowed_) delay_if_slowed(lane_of(*slowed_), Holds::nothing_known);
  end_of_slowing_ = checkpoints_.back().event;
}

void Pacer::finish() {
  watch([&] {
    for (const Lane& lane : lanes_) add_checkpoint(lane);
  });
  for (; opened_ < delays_.size(); open_next()) {
    if (options_.in_program_order) continue;
    let_others_run(opened_ + 1);
    const Holds holds = delays_[opened_].holds;
    if (holds == Holds::nothing_known || !end_of_slowing_.value().query()) continue;
    outran_ = true;
    outran_a_fork_ |= holds == Holds::forked_work;
  }
}

void Pacer::let_others_run(std::size_t gate) {
  const auto at_rest = [&] {
    std::erase_if(checkpoints_, [&](const Point& p) { return p.behind < gate && p.event.query(); });
    return std::ranges::none_of(checkpoints_, [&](const Point& p) { return p.behind < gate; });
  };
  const Duration limit = has_hidden_waits_ ? timeouts_.hidden_work : timeouts_.work;
  has_hidden_waits_ |= !becomes_true(own_.device(), limit, at_rest);
}

void Pacer::open_next() {
  const std::scoped_lock lock{delays_mutex_};
  if (opened_ < delays_.size()) delays_[opened_++].gate->open();
}

}  // namespace streamgauge::auditing
