#pragma once

#include <atomic>
#include <mutex>

#include "api.h"

namespace opencl {

// Flushes a queue when it has new commands. The queue's events share it, and may outlive the queue.
// Thread-safe.
class Flusher {
 public:
  explicit Flusher(cl_command_queue queue) : queue_{queue} {}

  // Call it after a command has been enqueued.
  void note_command() noexcept { ++commands_; }

  // Submits the commands enqueued so far to the device. Does nothing if they are already submitted.
  void flush() {
    const auto commands = commands_.load();
    if (flushed_ >= commands) return;
    const std::scoped_lock lock{mutex_};
    if (flushed_ >= commands || queue_ == nullptr) return;
    check(clFlush(queue_), "clFlush");
    flushed_ = commands;
  }

  // Call it before the queue is released.
  void detach() noexcept {
    const std::scoped_lock lock{mutex_};
    queue_ = nullptr;
  }

 private:
  std::mutex mutex_;
  cl_command_queue queue_;
  std::atomic<unsigned long long> commands_{0};
  std::atomic<unsigned long long> flushed_{0};
};

}  // namespace opencl
