// The method that streamgauge::time and the harness's Case::time share.
#pragma once

#include <streamgauge/event.h>
#include <streamgauge/guard.h>
#include <streamgauge/stream.h>
#include <streamgauge/time.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cache_flush.h"

namespace streamgauge {

// Measures the device time of batches of calls, and makes the stream current while it exists. The
// work and the options must outlive it. It does not use TimeOptions::samples.
class Timer {
 public:
  struct Result {
    TimeReport report;
    std::string warning;  // A few words for each note that casts doubt on the time, if any.
  };

  // Checks the options, warms up the work and chooses the size of a batch.
  Timer(const std::function<void()>& work, const Stream& stream, const TimeOptions& options);

  // Measures one batch. If the gate times out, the launch queue may have been full, so it discards
  // all readings and uses smaller batches from then on. If even one call blocks, it stops using a
  // gate.
  void measure_batch();
  // Summarizes the last `samples` batches. If there are fewer, it measures more.
  Result summarize(int samples);

 private:
  void queue(int calls);
  Duration read() const;
  Duration ungated(int calls);
  // Returns std::nullopt if the calls blocked while the gate was closed.
  std::optional<Duration> gated(int calls);
  Duration empty_pair();

  const std::function<void()>& work_;
  const Stream stream_;
  const TimeOptions& options_;
  const StreamGuard guard_{stream_};
  const Event start_{stream_.device(), Timing::on};
  const Event stop_{stream_.device(), Timing::on, Waiting::block};  // frees the core
  std::optional<CacheFlush> flush_;

  Duration ungated_call_{};                   // the host time per call in the last ungated batch
  Duration last_call_{};                      // the same in the last batch of any kind
  Duration quickest_call_ = Duration::max();  // the shortest host time per call in any batch
  int wanted_batch_ = 0;
  int batch_ = 0;
  bool has_gates_ = false;
  bool blocked_ = false;
  std::vector<Duration> readings_;
};

}  // namespace streamgauge
