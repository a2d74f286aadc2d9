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

#include "interpreter.h"

namespace streamgauge::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto spin_limit = 2ms;  // beside which the shortest sleep, about 60 us, is small
constexpr auto longest_pause = 1ms;
constexpr auto between_signals = 20ms;

// The exceptions that a stream's queries have reported, which a synchronize must hold back until
// the stream's work is done.
class HeldFailures {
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

  // For an interrupted synchronize, so that the next one reports them.
  void hand_back(const Stream& stream) const {
    if (first_)
      briefly([&] { stream.enqueue([first = first_] { std::rethrow_exception(first); }); });
  }

 private:
  std::exception_ptr first_;
  std::string messages_;
};

// A thread that synchronizes one device on the main thread's behalf, since a device has no query.
// It only waits: host functions' exceptions stay with their streams. A failure of the device itself
// that an interrupted call would have thrown is kept for the next.
class Deputy {
 public:
  explicit Deputy(Device device) {
    std::thread{[this, device] { serve(device); }}.detach();
  }

  void synchronize() {
    const auto ticket = asked_.value() + 1;
    asked_.advance_to(ticket);
    const bool quick = [&] {
      const WithoutGil released;
      return answered_.spin_until(ticket);
    }();
    if (!quick) wait_until([&] { return answered_.value() >= ticket; });
    const std::scoped_lock lock{mutex_};
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  [[noreturn]] void serve(Device device) {
    TaskRunner::stop_reporting_on_this_thread();
    for (std::uint64_t ticket = 0;; answered_.advance_to(ticket)) {
      if (!asked_.spin_until(ticket + 1)) asked_.sleep_until(ticket + 1);
      ticket = asked_.value();
      try {
        set_current_device(device);  // or CUDA would make a context on GPU 0
        streamgauge::synchronize(device);
      } catch (...) {
        const std::scoped_lock lock{mutex_};
        if (!failure_) failure_ = std::current_exception();
      }
    }
  }

  host::Counter asked_;
  host::Counter answered_;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace

void wait_until(const std::function<bool()>& done, Waiting waiting) {
  const auto start = Clock::now();
  const auto poll_for_a_while = [&] {
    const WithoutGil released;
    for (const auto limit = Clock::now() + between_signals; !done();) {
      const auto now = Clock::now();
      if (now > limit) return false;
      if (waiting == Waiting::spin && now - start < spin_limit) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 64, longest_pause));
      }
    }
    return true;
  };
  while (!poll_for_a_while()) {
    if (PyErr_CheckSignals() != 0) throw Raised::fetch();
  }
}

bool has_come(const Event& event) {
  if (event.query()) return true;
  event.interface().refuse_if_orphaned();
  return false;
}

void wait_for(const Stream& stream) {
  TaskRunner::refuse_inside("synchronize");
  HeldFailures failures;
  if (briefly([&] { return failures.query(stream); })) return;

  // A stream that another thread keeps feeding is never idle, so a long wait is for an event.
  // Recording that at once would delay the end of a short one.
  const auto patience = Clock::now() + 200us;
  std::optional<Event> end;
  try {
    wait_until([&] {
      if (!end && Clock::now() > patience) end.emplace(stream.device()).record(stream);
      const bool reached = end && has_come(*end);
      const bool done = (reached || !end) && (failures.query(stream) || reached);
      if (done) end.reset();  // while the GIL is released
      return done;
    });
  } catch (const Raised&) {
    failures.hand_back(stream);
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
  // Never destroyed, as their threads never end. A forked process needs its own.
  static auto* const deputies = new std::map<std::tuple<pid_t, Backend*, int>, Deputy>;
  deputies->try_emplace({process, &device.backend(), device.index()}, device)
      .first->second.synchronize();
  TaskRunner::report(device.backend().name(), device.index());
}

}  // namespace streamgauge::python
