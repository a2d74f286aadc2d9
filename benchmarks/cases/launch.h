// The part of launch/while_busy/* that the portable cases share with the CUDA-only ones.
#pragma once

#include <functional>

#include "harness/case.h"

namespace streamgauge::bench {

inline Counters while_busy_counters() { return {{"blocks", "bool", "lower"}}; }

// Times `call` while a stream is busy, and reports whether the call waits for that stream. `call`
// receives the busy stream. `prepare` runs before each call, while the stream is idle.
void time_while_busy(
    Case& c, const std::function<void(const Stream&)>& call,
    const std::function<void()>& prepare = [] {}, StreamOptions busy_options = {});

}  // namespace streamgauge::bench
