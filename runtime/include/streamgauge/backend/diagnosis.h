// Errors that every back end words alike.
#pragma once

#include <streamgauge/options.h>

#include <cstdint>
#include <string_view>

namespace streamgauge {

// Returns the index, or throws Error (bad_device) unless it lies in [0, count).
int checked_index(std::string_view backend, std::int64_t index, int count);

[[noreturn]] void throw_foreign_record(int event_device, int stream_device, int native_code = 0);

// What decides whether an event can take part in an elapsed time.
struct EventFacts {
  int device;
  Timing timing;
  bool recorded;
  bool complete;
};

// Throws the Error that says why there is no time between two events. Returns if it finds no
// reason.
void diagnose_elapsed(EventFacts start, EventFacts stop, int native_code = 0);

}  // namespace streamgauge
