#include <pthread.h>
#include <streamgauge/backend/cpu.h>
#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/error.h>
#include <streamgauge/host/hooks.h>
#include <streamgauge/host/timeline.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <system_error>
#include <thread>
#include <tuple>

#include "../core/shared_word.h"
#include "placement.h"
#include "relax.h"

namespace streamgauge::host {
namespace {

class Registry {
 public:
  void add(const std::shared_ptr<Timeline>& timeline) {
    const std::scoped_lock lock{mutex_};
    timelines_.push_back(timeline);
  }
  void remove(const std::shared_ptr<Timeline>& timeline) {
    const std::scoped_lock lock{mutex_};
    std::erase(timelines_, timeline);
  }
  std::vector<std::shared_ptr<Timeline>> all() {
    const std::scoped_lock lock{mutex_};
    return timelines_;
  }

  // These hold the mutex across a fork.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Timeline>> timelines_;
};

Registry& registry() {
  static auto* const instance = new Registry;  // never destroyed: workers may outlive main
  return *instance;
}

int clamp_priority(int device, int priority) {
  const auto [least, greatest] = Hooks::priority_range(device);
  return std::clamp(priority, greatest, least);
}

}  // namespace

Timeline::Timeline(int device, int priority)
    : device{checked_index(Hooks::name, device, Hooks::device_count())},
      priority{clamp_priority(device, priority)},
      id{next_stream_id()},
      runner_{std::make_shared<TaskRunner>(Hooks::name, device)} {}

void Timeline::watch_for_forks() {
  const auto in_child = [] {
    registry().unlock();
    for (const auto& timeline : all()) {
      timeline->orphaned_ = true;
      timeline->submitted_.forget_sleepers();
    }
  };
  pthread_atfork([] { registry().lock(); }, [] { registry().unlock(); }, in_child);
}

std::shared_ptr<Timeline> Timeline::start(int device, int priority) {
  [[maybe_unused]] static const bool watching = (watch_for_forks(), true);
  auto timeline = std::make_shared<Timeline>(device, priority);
  registry().add(timeline);
  try {
    // Detached, because destroying a stream must not wait for its work.
    std::thread{[timeline] {
      timeline->work();
      registry().remove(timeline);
    }}.detach();
  } catch (const std::system_error& error) {
    registry().remove(timeline);
    throw Error{Cause::native,
                std::string{"cannot start a host stream's thread: "} + error.what() +
                    "; use fewer streams or raise the limit on threads",
                error.code().value()};
  }
  return timeline;
}

std::vector<std::shared_ptr<Timeline>> Timeline::all() { return registry().all(); }

void Timeline::retire() noexcept {
  const std::scoped_lock lock{submit_mutex_};
  end_ = ++count_;
  submitted_.advance_to(count_);
}

void Timeline::refuse_if_orphaned(std::uint64_t count) const {
  if (!orphaned_ || reached(count)) return;
  throw Error{
      Cause::misuse,
      "cannot wait for work on host:" + std::to_string(device) +
          ": its stream was created before this process was forked, and has no thread here; use "
          "spawn instead of fork, or use only streams that this process has created"};
}

void Timeline::sleep_until(std::uint64_t count) {
  refuse_if_orphaned(count);
  completed_.sleep_until(count);
}

void Timeline::work() {
  constexpr std::size_t longest_name = 15;
  const auto name = "sg stream " + std::to_string(id);
  pthread_setname_np(pthread_self(), name.substr(0, longest_name).c_str());
  if (priority != 0) std::ignore = nice(priority);  // on Linux, affects only this thread

  for (std::uint64_t next = 1;;) {
    if (!spin_until(submitted_, next)) submitted_.sleep_until(next);
    const std::uint64_t last = submitted_.value();
    const std::uint64_t backlog = last - next;
    for (; next <= last; ++next) {
      if (next == end_) return completed_.advance_to(next);
      runner_->run_and_destroy(queue_.pop());  // destroys the captures before completion
      completed_.advance_to(next);
    }
    if (backlog > 0) pause_during_burst(last, backlog);
  }
}

// Each read of the submitted count causes a cache miss in the next launch, so the worker polls less
// often during a burst. This does not delay a single launch, or a few between two synchronizes.
void Timeline::pause_during_burst(std::uint64_t last, std::uint64_t backlog) const noexcept {
  constexpr std::uint64_t shortest_burst = 16;
  constexpr std::uint64_t pauses_per_task = 12;
  constexpr std::uint64_t max_pauses = 32;
  if (last < awaited_.load(std::memory_order_relaxed) + shortest_burst) return;
  for (auto pauses = std::min(pauses_per_task * backlog, max_pauses); pauses > 0; --pauses) relax();
}

bool Timeline::spin_until(const Counter& counter, std::uint64_t target) {
  if (counter.advanced_on_this_core() && counter.value() < target && leave_this_core()) {
    completed_.note_core();
  }
  return counter.spin_until(target);
}

void Timeline::await(Timeline& other, std::uint64_t count) {
  if (spin_until(other.completed_, count)) return;
  other.refuse_if_orphaned(count);
  set_stall([&other, count] { return !other.reached(count); });
  other.completed_.sleep_until(count);
  set_stall(nullptr);
}

void Timeline::hold(const probe::Hold& gate) {
  set_stall([state = gate.state] {
    return observe(state->entered) != 0 && observe(state->open) == 0 && observe(state->left) == 0;
  });
  probe::run(gate);
  set_stall(nullptr);
}

void Timeline::set_stall(std::function<bool()> still_stalled) {
  const std::scoped_lock lock{stall_mutex_};
  still_stalled_ = std::move(still_stalled);
}

bool Timeline::at_rest() const {
  const std::scoped_lock lock{stall_mutex_};
  return still_stalled_ ? still_stalled_() : reached(submitted());
}

}  // namespace streamgauge::host
