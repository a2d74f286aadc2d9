#include "gates.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "user_event.h"

namespace opencl {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto never = Clock::time_point::max();

void set(uint32_t& word) { std::atomic_ref{word} = 1; }

// Tracks the active gates. A gate stays active until its stream has entered it and it has been
// released. Those two can happen in either order.
class GateTracker {
 public:
  // Never destroyed, since its thread never ends.
  static GateTracker& instance() {
    static auto* const tracker = new GateTracker;
    return *tracker;
  }

  void add(sg_gate* gate, UserEvent release, std::chrono::nanoseconds limit) {
    const std::scoped_lock lock{mutex_};
    ActiveGate& active = gates_.try_emplace(gate, std::move(release), limit).first->second;
    // A short gate must not time out only because this thread is preempted during the flush.
    start_timer(active, std::max<std::chrono::nanoseconds>(active.limit, std::chrono::seconds{1}));
  }

  // Until now, the deadline has applied to the flush of the gate. Some drivers run the whole queue
  // in that call.
  void flushed(sg_gate* gate) {
    const std::scoped_lock lock{mutex_};
    gates_.at(gate).deadline = never;
  }

  void forget(sg_gate* gate) {
    std::unique_lock lock{mutex_};
    const auto released = gates_.extract(gate);
    lock.unlock();
  }

  void enter(sg_gate* gate) noexcept {
    const std::scoped_lock lock{mutex_};
    const auto entry = gates_.find(gate);
    ActiveGate& active = entry->second;
    active.entered = true;
    set(gate->entered);
    active.release.get() == nullptr ? leave(entry) : start_timer(active, active.limit);
  }

  void open(sg_gate* gate) noexcept {
    std::unique_lock lock{mutex_};
    if (const auto entry = gates_.find(gate); entry != gates_.end()) release(entry, lock);
  }

 private:
  struct ActiveGate {
    ActiveGate(UserEvent event, std::chrono::nanoseconds length)
        : release{std::move(event)},
          limit{std::min<std::chrono::nanoseconds>(length, std::chrono::years{1})} {}

    UserEvent release;
    std::chrono::nanoseconds limit;  // capped, so that adding it to now cannot overflow
    Clock::time_point deadline = never;
    bool entered = false;
  };
  using Entry = std::map<sg_gate*, ActiveGate>::iterator;

  GateTracker() {
    std::thread{[this] { enforce_deadlines(); }}.detach();
  }

  // Wakes the thread only if necessary, so that its wake-up does not disturb what the gate
  // measures.
  void start_timer(ActiveGate& active, std::chrono::nanoseconds limit) {
    active.deadline = Clock::now() + limit;
    if (active.deadline < alarm_) earlier_deadline_.notify_one();
  }

  void leave(Entry entry) {
    set(entry->first->left);
    gates_.erase(entry);
  }

  // Unlocks first, because releasing the stream may run the callback of its next gate.
  void release(Entry entry, std::unique_lock<std::mutex>& lock) {
    const UserEvent event = std::move(entry->second.release);
    entry->second.deadline = never;
    if (entry->second.entered) leave(entry);
    lock.unlock();
  }

  [[noreturn]] void enforce_deadlines() {
    for (;;) {
      std::unique_lock lock{mutex_};
      const auto first = std::ranges::min_element(
          gates_, {}, [](const auto& entry) { return entry.second.deadline; });
      alarm_ = first == gates_.end() ? never : first->second.deadline;
      if (alarm_ == never) {
        earlier_deadline_.wait(lock);
      } else if (Clock::now() < alarm_) {
        earlier_deadline_.wait_until(lock, alarm_);
      } else {
        if (std::atomic_ref{first->first->open} == 0) set(first->first->timed_out);
        release(first, lock);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable earlier_deadline_;
  Clock::time_point alarm_ = never;  // when the thread will next wake up
  std::map<sg_gate*, ActiveGate> gates_;
};

void CL_CALLBACK on_entry(cl_event /*marker*/, cl_int /*status*/, void* gate) noexcept {
  GateTracker::instance().enter(static_cast<sg_gate*>(gate));
}

}  // namespace

void close_gate(cl_context context, Stream& stream, sg_gate* gate, std::chrono::nanoseconds limit) {
  UserEvent release{context};
  const Event entry = stream.mark_and_wait(release);
  GateTracker::instance().add(gate, std::move(release), limit);
  stream.try_flush();
  GateTracker::instance().flushed(gate);
  const cl_int code = clSetEventCallback(entry.get(), CL_COMPLETE, on_entry, gate);
  if (code != CL_SUCCESS) GateTracker::instance().forget(gate);
  check(code, "clSetEventCallback");
}

void open_gate(sg_gate* gate) noexcept { GateTracker::instance().open(gate); }

}  // namespace opencl
