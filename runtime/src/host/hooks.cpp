#include <streamgauge/host/hooks.h>

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

namespace streamgauge::host {

DeviceInfo Hooks::info(int /*index*/) {
  return {cpu_model(), false, {{"wait_policy", "spin, then sleep"}}};
}

std::optional<std::string> Hooks::lacks(int /*index*/, Capability capability) {
  if (capability != Capability::blocking_streams) return std::nullopt;
  return "its default stream is an ordinary stream, with no implicit order";
}

void Hooks::synchronize(int index) {
  // All counts are taken first, so that work submitted during the wait cannot prolong it.
  std::vector<std::pair<std::shared_ptr<Timeline>, std::uint64_t>> points;
  for (const auto& timeline : Timeline::all()) {
    if (timeline->device == index) points.emplace_back(timeline, timeline->tasks());
  }
  for (const auto& [timeline, count] : points) timeline->synchronize(count, Waiting::spin);
  TaskRunner::report(name, index);
}

void Hooks::settle() {
  auto timelines = Timeline::all();
  for (const auto& timeline : timelines) timeline->refuse_if_orphaned(timeline->tasks());
  std::erase_if(timelines, [](const auto& timeline) { return timeline->orphaned(); });
  const auto progress = [&] {
    std::uint64_t sum = 0;
    for (const auto& timeline : timelines) sum += timeline->completed();
    return sum;
  };
  // A timeline can unblock another one that this pass has already checked, but only by completing a
  // task. So the result is valid if no task completed during the pass.
  for (;; std::this_thread::sleep_for(std::chrono::microseconds{20})) {
    const auto before = progress();
    if (std::ranges::all_of(timelines, &Timeline::at_rest) && progress() == before) return;
  }
}

}  // namespace streamgauge::host
