#include "waiting.h"

#include <streamgauge/backend/task_runner.h>
#include <streamgauge/error.h>
#include <streamgauge/event.h>
#include <streamgauge/host/counter.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>

#include "../src/core/yield.h"
#include "interpreter.h"

namespace streamgauge::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto spin_limit = 2ms;  // long compared with the shortest sleep, about 60 us
constexpr auto longest_pause = 1ms;
constexpr auto signal_check_interval = 20ms;

// Collects the exceptions that a stream's queries report, because a synchronize must not raise them
// until the stream's work is done.
class DelayedFailures {
 public:
  bool query(const Stream& stream) {
    try {
      return stream.query();
    } catch (const Error& error) {
      if (error.cause() != Cause::task_failed) throw;
      if (!first_) first_ = dynamic_cast<const std::nested_exception&>(error).nested_ptr();
      messages_ += (messages_.empty() ? "" : "; then ") + std::string{error.what()};
      return false;
    }
  }

  void report() const {
    if (!first_) return;
    try {
      std::rethrow_exception(first_);
    } catch (...) {
      std::throw_with_nested(Error{Cause::task_failed, messages_});
    }
  }

  // Call this if a synchronize is interrupted, so that the next one reports the failure.
  void requeue(const Stream& stream) const {
    if (first_)
      short_call([&] { stream.enqueue([first = first_] { std::rethrow_exception(first); }); });
  }

 private:
  std::exception_ptr first_;
  std::string messages_;
};

// A thread that synchronizes one device for the main thread. A device cannot be polled, and the
// main thread must stay able to handle signals. The thread does not report exceptions of host
// functions, which stay with their streams. If the device fails during an interrupted call, the
// next call throws that error.
class DeviceSynchronizer {
 public:
  explicit DeviceSynchronizer(Device device) {
    std::thread{[this, device] { serve(device); }}.detach();
  }

  void synchronize() {
    const auto ticket = requested_.value() + 1;
    requested_.advance_to(ticket);
    const bool quick = [&] {
      const WithoutGil released;
      return completed_.spin_until(ticket);
    }();
    if (!quick) wait_until([&] { return completed_.value() >= ticket; });
    const std::scoped_lock lock{mutex_};
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  [[noreturn]] void serve(Device device) {
    TaskRunner::stop_reporting_on_this_thread();
    for (std::uint64_t ticket = 0;; completed_.advance_to(ticket)) {
      if (!requested_.spin_until(ticket + 1)) requested_.sleep_until(ticket + 1);
      ticket = requested_.value();
      try {
        set_current_device(device);  // otherwise CUDA would create a context on GPU 0
        streamgauge::synchronize(device);
      } catch (...) {
        const std::scoped_lock lock{mutex_};
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  host::Counter requested_;
  host::Counter completed_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace

void wait_until(const std::function<bool()>& done, Waiting waiting) {
  const auto start = Clock::now();
  const auto poll_until_signal_check = [&] {
    const WithoutGil released;
    for (const auto limit = Clock::now() + signal_check_interval; !done();) {
      const auto now = Clock::now();
      if (now > limit) return false;
      if (waiting == Waiting::block || now - start > spin_limit || !try_yield()) {
        std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 64, longest_pause));
      }
    }
    return true;
  };
  while (!poll_until_signal_check()) {
    if (PyErr_CheckSignals() != 0) throw PythonError::fetch();
  }
}

bool poll_event(const Event& event) {
  if (event.query()) return true;
  event.interface().refuse_if_orphaned();
  return false;
}

void wait_for(const Stream& stream) {
  TaskRunner::refuse_inside("synchronize");
  DelayedFailures failures;
  if (short_call([&] { return failures.query(stream); })) return;

  // A stream that another thread keeps submitting to is never idle, so a long wait switches to an
  // event. The event is not recorded at the start, because that would slow down short waits.
  const auto patience = Clock::now() + 200us;
  std::optional<Event> end;
  try {
    wait_until([&] {
      if (!end && Clock::now() > patience) end.emplace(stream.device()).record(stream);
      const bool reached = end && poll_event(*end);
      const bool done = (reached || !end) && (failures.query(stream) || reached);
      if (done) end.reset();  // while the GIL is released
      return done;
    });
  } catch (const PythonError&) {
    failures.requeue(stream);
    throw;
  }
  failures.report();
}

void wait_for(Device device) {
  TaskRunner::refuse_inside("synchronize");
  const pid_t process = getpid();
  if (syscall(SYS_gettid) != process) {  // only the main thread handles signals
    const WithoutGil released;
    return synchronize(device);
  }
  // Never destroyed, because the threads never end. A forked process needs its own threads.
  static auto* const synchronizers =
      new std::map<std::tuple<pid_t, Backend*, int>, DeviceSynchronizer>;
  synchronizers->try_emplace({process, &device.backend(), device.index()}, device)
      .first->second.synchronize();
  TaskRunner::report(device.backend().name(), device.index());
}

}  // namespace streamgauge::python
