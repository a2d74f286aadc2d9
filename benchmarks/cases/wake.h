// The part of the wake family that the portable cases share with the CUDA-only ones.
#pragma once

#include "harness/case.h"

namespace streamgauge::bench {

struct WaitMethod {
  // Returns when the stream's work is complete. The event is recorded after that work.
  void (*wait)(const Stream&, const Event&);
  Waiting event_waiting = Waiting::spin;
};

// The axis "length", which is the duration of the work that the host waits for.
Axis wake_length_axis();
// The axis "scope". Its variants are "stream" and "device", and each has a WaitMethod as its
// object.
Axis synchronize_scope_axis();

// A value for CaseSpec::configure. It sets the needs, the counters and the tail_seconds of a case
// that has wake_length_axis().
void configure_wake_case(CaseSpec& spec);

// Measures the time from the end of the work until `method` returns.
void measure_wake_up(Case& c, const WaitMethod& method);

}  // namespace streamgauge::bench
