#pragma once

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/host/counter.h>
#include <streamgauge/host/task_queue.h>
#include <streamgauge/options.h>
#include <streamgauge/probe.h>
#include <streamgauge/task.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace streamgauge::host {

// The state of a stream: a queue, a worker thread, and counts of the submitted and completed tasks.
// A point in the stream is just a count, so an untimed record enqueues nothing. The worker keeps
// its timeline alive until the timeline is retired and all its tasks have run. Thread-safe.
class Timeline {
 public:
  // Creates a timeline and starts its worker. Throws Error (bad_device, native).
  static std::shared_ptr<Timeline> start(int device, int priority);
  // Returns the timelines on all devices whose workers are running. In a forked process, it
  // includes those whose workers were running at the time of the fork.
  static std::vector<std::shared_ptr<Timeline>> all();

  Timeline(int device, int priority);

  void submit(Task&& task) {
    const std::scoped_lock lock{submit_mutex_};
    queue_.push(std::move(task));
    submitted_.advance_to(++count_);
  }
  // Lets the worker exit after the tasks submitted so far. Do not submit anything afterwards.
  void retire() noexcept;

  std::uint64_t submitted() const noexcept { return submitted_.value(); }
  // The number of submitted tasks. `retire` adds one to `submitted`, but that is not a task.
  std::uint64_t tasks() const noexcept { return std::min(submitted(), end_ - 1); }
  std::uint64_t completed() const noexcept { return completed_.value(); }
  bool reached(std::uint64_t count) const noexcept { return completed() >= count; }
  void synchronize(std::uint64_t count, Waiting waiting) {
    if (reached(count)) return;
    awaited_.store(count, std::memory_order_relaxed);
    if (waiting == Waiting::block || !completed_.spin_until(count)) sleep_until(count);
  }
  // Throws Error (misuse) if the count can never be reached, because the worker did not survive a
  // fork.
  void refuse_if_orphaned(std::uint64_t count) const;
  bool orphaned() const noexcept { return orphaned_; }

  // These two block the worker. Only this timeline's own tasks call them.
  void await(Timeline& other, std::uint64_t count);
  void hold(const probe::Hold& gate);
  // Whether the worker is idle, or is blocked on an event or a gate.
  bool at_rest() const;

  TaskRunner& runner() const noexcept { return *runner_; }

  const int device;
  const int priority;
  const std::uint64_t id;

 private:
  static void watch_for_forks();
  void work();
  void sleep_until(std::uint64_t count);
  void pause_during_burst(std::uint64_t last, std::uint64_t backlog) const noexcept;
  // Spins in the worker. If the worker shares a core with the thread that it waits for, it first
  // tries to move to another core.
  bool spin_until(const Counter& counter, std::uint64_t target);
  void set_stall(std::function<bool()> still_stalled);

  const std::shared_ptr<TaskRunner> runner_;
  bool orphaned_ = false;  // only set in a forked child, while that has a single thread
  // The count that marks the timeline as retired. It has no task.
  std::atomic<std::uint64_t> end_{std::numeric_limits<std::uint64_t>::max()};

  Counter submitted_;
  Counter completed_;
  TaskQueue queue_;

  std::mutex submit_mutex_;
  std::uint64_t count_ = 0;  // a copy of submitted_, outside the cache line that the worker polls

  // The count that the host last waited for. Relaxed: it is only a hint of where a burst began.
  alignas(64) std::atomic<std::uint64_t> awaited_{0};

  alignas(64) mutable std::mutex stall_mutex_;  // outside the cache line of awaited_
  std::function<bool()> still_stalled_;
};

}  // namespace streamgauge::host
