#include <streamgauge/time.h>

#include "timer.h"

namespace streamgauge {

TimeReport time(const std::function<void()>& work, const Stream& stream,
                const TimeOptions& options) {
  return Timer{work, stream, options}.summarize(options.samples).report;
}

}  // namespace streamgauge
