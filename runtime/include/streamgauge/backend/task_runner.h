#pragma once

#include <streamgauge/task.h>

#include <atomic>
#include <exception>
#include <memory>
#include <string_view>

namespace streamgauge {

// Runs one stream's host functions, and keeps their exceptions until the stream or its device
// reports them. Thread-safe. Must be owned by a shared_ptr: an exception outlives its stream.
class TaskRunner : public std::enable_shared_from_this<TaskRunner> {
 public:
  // `backend` must be a literal.
  TaskRunner(std::string_view backend, int device) : backend_{backend}, device_{device} {}

  void run(Task& task) noexcept {
    running = true;
    try {
      task();
    } catch (...) {
      keep(std::current_exception());
    }
    running = false;
  }

  // For a worker that destroys closures itself, where a destructor could wait for its own stream.
  void run_and_destroy(Task& task) noexcept {
    run(task);
    running = true;
    task.reset();
    running = false;
  }

  // Throws one Error (task_failed) for all unreported exceptions, with the first nested in it.
  void report() {
    // Relaxed: a caller that must see a failure has already acquired its task's completion.
    if (failed_.load(std::memory_order_relaxed)) [[unlikely]] {
      report_kept(backend_, device_, this);
    }
  }
  // The same for all streams of a device, destroyed ones too.
  static void report(std::string_view backend, int device) {
    report_kept(backend, device, nullptr);
  }
  // Makes `report` do nothing on the calling thread, so that other threads get the exceptions. Use
  // it on a thread that waits on behalf of another and may be abandoned.
  static void stop_reporting_on_this_thread() noexcept;

  // Throws Error (misuse) inside a host function, where `call` might wait for that very function.
  static void refuse_inside(const char* call) {
    if (running) [[unlikely]] {
      throw_inside(call);
    }
  }

 private:
  void keep(const std::exception_ptr& exception) noexcept;
  static void report_kept(std::string_view backend, int device, const TaskRunner* only);
  [[noreturn]] static void throw_inside(const char* call);

  static inline thread_local bool running = false;

  const std::string_view backend_;
  const int device_;
  std::atomic<bool> failed_{false};
};

}  // namespace streamgauge
