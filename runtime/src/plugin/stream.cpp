#include "stream.h"

#include <cstddef>
#include <utility>
#include <variant>

#include "../core/closures.h"
#include "event.h"

namespace streamgauge::plugin {
namespace {

// The C structures must have the same layout as the C++ ones.
static_assert(offsetof(sg_gate, open) == offsetof(probe::GateState, open) &&
              offsetof(sg_gate, entered) == offsetof(probe::GateState, entered) &&
              offsetof(sg_gate, timed_out) == offsetof(probe::GateState, timed_out) &&
              offsetof(sg_gate, left) == offsetof(probe::GateState, left));
static_assert(sizeof(sg_log) == sizeof(probe::LogState) &&
              offsetof(sg_log, entries) == offsetof(probe::LogState, entries));

// Launches probe work with the plugin's own function if it has one, or else as a host function.
struct Launcher {
  void operator()(probe::Empty /*work*/) const {
    if (launched(table.launch_empty, "launch_empty")) return;
    table.check(table.stream_enqueue(stream, [](void*) noexcept {}, nullptr), "stream_enqueue");
  }
  void operator()(const probe::Spin& work) const {
    if (!launched(table.launch_spin, "launch_spin", work.nanoseconds)) derive(work);
  }
  void operator()(const probe::Fill& work) const {
    if (!launched(table.launch_fill, "launch_fill", work.destination, work.value, work.bytes)) {
      derive(work);
    }
  }
  void operator()(const probe::Copy& work) const {
    if (!launched(table.launch_copy, "launch_copy", work.destination, work.source, work.bytes)) {
      derive(work);
    }
  }
  void operator()(const probe::Hold& work) const {
    auto* const gate = reinterpret_cast<sg_gate*>(work.state);
    if (!launched(table.launch_gate, "launch_gate", gate, work.deadline_ns)) derive(work);
  }
  void operator()(const probe::Mark& work) const {
    auto* const log = reinterpret_cast<sg_log*>(work.log);
    if (!launched(table.launch_mark, "launch_mark", log, work.value)) derive(work);
  }

  bool launched(auto* function, const char* name, auto... arguments) const {
    const sg_status status = function != nullptr ? function(stream, arguments...) : SG_DERIVE;
    if (status == SG_DERIVE) return false;
    table.check(status, name);
    return true;
  }

  template <class Work>
  void derive(const Work& work) const {
    const auto run = [](void* data) noexcept {
      probe::run(*std::unique_ptr<Work>{static_cast<Work*>(data)});
    };
    auto* const copy = new Work{work};
    const auto status = table.stream_enqueue(stream, run, copy);
    if (status != SG_OK) delete copy;
    table.check(status, "stream_enqueue");
  }

  const Table& table;
  sg_stream* stream;
};

}  // namespace

Stream::Stream(const Table& table, Device owner, sg_stream* stream)
    : StreamInterface{owner, stream},
      table_{table},
      runner_{std::make_shared<TaskRunner>(table.name, owner.index())} {}

bool Stream::query() {
  const bool done = table_.is_done(table_.stream_query(handle()), "stream_query");
  runner_->report();
  return done;
}

void Stream::synchronize() {
  TaskRunner::refuse_inside("synchronize");
  table_.check(table_.stream_synchronize(handle()), "stream_synchronize");
  closures::destroy_finished(runner_.get());
  runner_->report();
}

void Stream::wait(const EventInterface& event) {
  table_.check(table_.stream_wait(handle(), static_cast<const Event&>(event).handle()),
               "stream_wait");
}

void Stream::wait(const StreamInterface& other) {
  const Event event{table_, other.device, Timing::off, Waiting::spin};
  table_.check(table_.event_record(event.handle(), static_cast<const Stream&>(other).handle()),
               "event_record");
  wait(event);
}

void Stream::enqueue(Task&& function) {
  TaskRunner::refuse_inside("enqueue");
  closures::destroy_finished(runner_.get());
  void* const packed = closures::pack(runner_, std::move(function));
  const auto status = table_.stream_enqueue(handle(), closures::run, packed);
  if (status == SG_OK) return;
  // Get the error first, because the closure's destructor may call the plugin.
  const Error error = table_.error(status, "stream_enqueue");
  closures::discard(packed);
  throw Error{error};
}

void Stream::launch(const probe::Work& work) { std::visit(Launcher{table_, handle()}, work); }

int Stream::priority() {
  int priority = 0;
  if (table_.stream_priority != nullptr) {
    table_.check(table_.stream_priority(handle(), &priority), "stream_priority");
  }
  return priority;
}

}  // namespace streamgauge::plugin
