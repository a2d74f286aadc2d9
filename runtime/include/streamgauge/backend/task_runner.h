#pragma once

#include <streamgauge/task.h>

#include <atomic>
#include <exception>
#include <memory>
#include <string_view>

namespace streamgauge {

// Runs the host functions of one stream, and stores their exceptions until the stream or its device
// reports them. Thread-safe. It must be owned by a shared_ptr, because a stored exception can
// outlive its stream.
class TaskRunner : public std::enable_shared_from_this<TaskRunner> {
 public:
  // `backend` must stay valid for the life of the process, as a string literal does.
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

  // Also destroys the closure as part of the host function. A destructor that waits for its own
  // stream then gets an error instead of a deadlock.
  void run_and_destroy(Task& task) noexcept {
    run(task);
    running = true;
    task.reset();
    running = false;
  }

  // If there are unreported exceptions, throws one Error (task_failed) that lists them all and has
  // the first one nested in it.
  void report() {
    // Relaxed: a caller that must see a failure has already acquired its task's completion.
    if (failed_.load(std::memory_order_relaxed)) [[unlikely]] {
      report_kept(backend_, device_, this);
    }
  }
  // Does the same for all streams of a device, including destroyed ones.
  static void report(std::string_view backend, int device) {
    report_kept(backend, device, nullptr);
  }
  // Makes `report` do nothing on the calling thread, so that other threads get the exceptions. Use
  // it on a thread that waits on behalf of another and may be abandoned.
  static void stop_reporting_on_this_thread() noexcept;

  // Throws Error (misuse) inside a host function, because `call` could wait for that same function.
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
