#include "event.h"

#include <streamgauge/backend/task_runner.h>

namespace streamgauge::plugin {

Event::Event(const Table& table, Device owner, Timing timing, Waiting waiting)
    : EventInterface{owner}, table_{table}, timing_{timing} {
  if (timing == Timing::on) owner.require(Capability::timing);
  const std::uint32_t flags = (timing == Timing::on ? SG_EVENT_TIMED : 0) |
                              (waiting == Waiting::block ? SG_EVENT_BLOCKING : 0);
  table.check(table.event_create(owner.index(), flags, &handle_), "event_create");
}

void Event::record(StreamInterface& stream) {
  const auto status = table_.event_record(handle_, static_cast<sg_stream*>(stream.native_handle));
  if (status != SG_OK && stream.device != device) [[unlikely]] {
    throw_foreign_record(device.index(), stream.device.index(), status);
  }
  table_.check(status, "event_record");
  recorded_ = true;
}

void Event::synchronize() {
  TaskRunner::refuse_inside("synchronize");
  table_.check(table_.event_synchronize(handle_), "event_synchronize");
}

Duration Event::since(const EventInterface& start) {
  if (table_.event_elapsed == nullptr) device.require(Capability::timing);
  const auto& first = static_cast<const Event&>(start);
  double nanoseconds = 0;
  const auto status = table_.event_elapsed(first.handle_, handle_, &nanoseconds);
  if (status != SG_OK) [[unlikely]] {
    explain_elapsed(status, first);
  }
  return Duration{nanoseconds};
}

void Event::explain_elapsed(sg_status status, const Event& start) const {
  const Error unexplained = table_.error(status, "event_elapsed");
  const auto facts = [&](const Event& event) {
    return EventFacts{event.device.index(), event.timing_, event.recorded_,
                      table_.event_query(event.handle_) != SG_PENDING};
  };
  // One of the events was pending. If both are complete by now, report the stop.
  EventFacts stop = facts(*this);
  const EventFacts first = facts(start);
  if (status == SG_PENDING && first.complete) stop.complete = false;
  diagnose_elapsed(first, stop, unexplained.native_code());
  throw Error{unexplained};
}

}  // namespace streamgauge::plugin
