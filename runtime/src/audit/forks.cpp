#include "forks.h"

#include <streamgauge/host/timeline.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace streamgauge::auditing {
namespace {

using host::Timeline;

std::mutex one_at_a_time;
std::mutex active_mutex;  // also guards the waits of the active trace
ForkTrace* active = nullptr;

}  // namespace

bool ForkTrace::covers(Device device) { return device.backend().reports_waits(); }

ForkTrace::ForkTrace() : exclusive_{one_at_a_time} {
  const std::scoped_lock lock{active_mutex};
  active = this;
  Timeline::wait_observer = note;
}

ForkTrace::~ForkTrace() {
  const std::scoped_lock lock{active_mutex};
  Timeline::wait_observer = nullptr;
  active = nullptr;
}

void ForkTrace::note(const Timeline& waiter, const Timeline& other, std::uint64_t count) {
  const std::scoped_lock lock{active_mutex};
  if (active == nullptr) return;
  active->waits_.push_back({{waiter.id, waiter.submitted() + 1}, {other.id, count}});
}

bool ForkTrace::leaves_work_unjoined(const Stream& gated) const {
  const auto timelines = Timeline::all();
  const std::scoped_lock lock{active_mutex};

  // For each timeline, the count that is known to be complete when `gated` is. A wait can only
  // refer to earlier work, so one pass from the newest wait to the oldest is enough.
  std::map<std::uint64_t, std::uint64_t> joined{{gated.id(), UINT64_MAX}};
  for (const auto& [task, target] : waits_ | std::views::reverse) {
    if (task.count > joined[task.timeline]) continue;
    joined[target.timeline] = std::max(joined[target.timeline], target.count);
  }
  return std::ranges::any_of(timelines, [&](const auto& timeline) {
    const auto waits_after = [&](std::uint64_t count) -> std::uint64_t {
      return std::ranges::count_if(waits_, [&](const Wait& wait) {
        return wait.task.timeline == timeline->id && wait.task.count > count;
      });
    };
    const auto covered = std::max(joined[timeline->id], timeline->completed());
    // A wait by itself does not count as work.
    return waits_after(0) > 0 && timeline->tasks() > covered + waits_after(covered);
  });
}

}  // namespace streamgauge::auditing
