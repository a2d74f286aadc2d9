// The core of streamgauge.time.
#include <streamgauge/time.h>

#include <chrono>
#include <thread>

#include "bindings.h"
#include "waiting.h"

namespace streamgauge::python {
namespace {

py::dict time_work(const py::function& work, const Stream& stream, int warm_up, int samples,
                   int batch, bool flush_cache) {
  PyThreadState* const thread = PyThreadState_Get();
  const auto call = [&] {
    const WithGil held{thread};
    if (PyErr_CheckSignals() != 0) throw py::error_already_set{};
    call_back(work);
  };
  const auto wait = [&](const Event& stop) {
    const WithGil held{thread};
    wait_until([&] {
      if (poll_event(stop)) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds{1});  // a CPU device may need this core
      return false;
    });
  };
  const auto report = [&] {
    const WithoutGil released;
    return time(call, stream,
                {.warm_up = warm_up,
                 .samples = samples,
                 .batch = batch,
                 .wait = wait,
                 .flush_cache = flush_cache});
  }();
  return py::dict{"median_ns"_a = report.median.count(),
                  "spread_ns"_a = report.spread.count(),
                  "empty_pair_ns"_a = report.empty_pair.count(),
                  "batch"_a = report.batch,
                  "samples"_a = report.samples,
                  "gated"_a = report.gated,
                  "blocked"_a = report.blocked,
                  "notes"_a = py::tuple{py::cast(report.notes)}};
}

}  // namespace

STREAMGAUGE_SUBMODULE(timing, module) {
  module.def("time", &time_work, "work"_a, "stream"_a, "warm_up"_a, "samples"_a, "batch"_a,
             "flush_cache"_a, "Returns the fields of a TimeReport.");
}

}  // namespace streamgauge::python
