// Errors that have the same message on every back end.
#pragma once

#include <streamgauge/options.h>

#include <cstdint>
#include <string_view>

namespace streamgauge {

// Returns the index, or throws Error (bad_device) unless it lies in [0, count).
int checked_index(std::string_view backend, std::int64_t index, int count);

[[noreturn]] void throw_foreign_record(int event_device, int stream_device, int native_code = 0);

// The state that determines whether an event can be used for an elapsed time.
struct EventFacts {
  int device;
  Timing timing;
  bool recorded;
  bool complete;
};

// Throws an Error that explains why two events have no elapsed time. Returns normally if it finds
// no reason.
void diagnose_elapsed(EventFacts start, EventFacts stop, int native_code = 0);

}  // namespace streamgauge
