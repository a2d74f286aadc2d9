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

// The state behind a stream: a queue, a worker thread, and counts of the tasks submitted and
// completed. Any point in the stream is just a count, which is why an untimed record is free.
// The worker keeps its timeline alive until it has been retired and has drained.
class Timeline {
 public:
  // Creates a timeline and starts its worker. Throws Error (bad_device, native).
  static std::shared_ptr<Timeline> start(int device, int priority);
  // Those whose workers are running, or were when this process was forked, on all devices.
  static std::vector<std::shared_ptr<Timeline>> all();

  Timeline(int device, int priority);

  void submit(Task&& task) {
    const std::scoped_lock lock{submit_mutex_};
    queue_.push(std::move(task));
    submitted_.advance_to(++count_);
  }
  // Lets the worker end after what has been submitted. Nothing may be submitted afterwards.
  void retire() noexcept;

  std::uint64_t submitted() const noexcept { return submitted_.value(); }
  // How many of those are tasks: a retired timeline's last count is not.
  std::uint64_t tasks() const noexcept { return std::min(submitted(), end_ - 1); }
  std::uint64_t completed() const noexcept { return completed_.value(); }
  bool reached(std::uint64_t count) const noexcept { return completed() >= count; }
  void synchronize(std::uint64_t count, Waiting waiting) {
    if (reached(count)) return;
    awaited_.store(count, std::memory_order_relaxed);
    if (waiting == Waiting::block || !completed_.spin_until(count)) sleep_until(count);
  }
  // Throws Error (misuse) if the count is out of reach, because a fork left the worker behind.
  void refuse_if_orphaned(std::uint64_t count) const;
  bool orphaned() const noexcept { return orphaned_; }

  // The two ways in which the worker stalls. Only this timeline's own tasks call them.
  void await(Timeline& other, std::uint64_t count);
  void hold(const probe::Hold& gate);
  // Whether the worker is idle, or stalled on something that has yet to happen.
  bool at_rest() const;

  TaskRunner& runner() const noexcept { return *runner_; }

  // If set, told of each wait on pending work just before `waiter` is given it as one task.
  using WaitObserver = void(const Timeline& waiter, const Timeline& other, std::uint64_t count);
  static inline std::atomic<WaitObserver*> wait_observer{nullptr};

  const int device;
  const int priority;
  const std::uint64_t id;

 private:
  static void watch_for_forks();
  void work();
  void sleep_until(std::uint64_t count);
  void let_burst_run(std::uint64_t last, std::uint64_t backlog) const noexcept;
  // The worker's spin. It first tries to get off the core of the thread that it waits for.
  bool spin_until(const Counter& counter, std::uint64_t target);
  void set_stall(std::function<bool()> still_stalled);

  const std::shared_ptr<TaskRunner> runner_;
  bool orphaned_ = false;  // only set in a new process, while it has a single thread
  // The count that stands for "retired" and has no task.
  std::atomic<std::uint64_t> end_{std::numeric_limits<std::uint64_t>::max()};

  Counter submitted_;
  Counter completed_;
  TaskQueue queue_;

  std::mutex submit_mutex_;
  std::uint64_t count_ = 0;  // submitted_, without reading the cache line that the worker polls

  // The count that the host last waited for. Relaxed: only a hint, of where a burst began.
  alignas(64) std::atomic<std::uint64_t> awaited_{0};

  alignas(64) mutable std::mutex stall_mutex_;  // off the line that the host writes
  std::function<bool()> still_stalled_;
};

}  // namespace streamgauge::host
