// Reports what is submitted through Stream and Event, on every back end. The audit uses it to
// discover an operation's streams and to slow them down.
#pragma once

#include <streamgauge/device.h>

#include <atomic>
#include <functional>
#include <memory>

namespace streamgauge {

class Event;
class Stream;

struct Submission {
  enum class Kind {
    before_work,  // a launch or a host function is about to be queued
    // Another library is about to make a call that may queue work. That library reports it.
    before_foreign_work,
    after_work,    // follows either of the above
    before_wait,   // the stream is about to wait for the event
    after_record,  // the event was recorded on the stream
  };

  Kind kind;
  const Stream& stream;
  const Event* event;  // null for work
};

// While it exists, this calls a function for each submission to a stream of one device, and for
// each submission that the creating thread makes to any device. A wait for a stream appears as a
// record and a wait. Work that goes directly to a native handle is not reported.
//
// The function runs on the submitting thread, for one submission at a time. What it submits itself
// is not reported. If it throws, the submitting call throws.
class SubmissionHook {
 public:
  using Function = std::function<void(const Submission&)>;

  SubmissionHook(Device device, Function function);
  // Blocks until the function is no longer running.
  ~SubmissionHook();
  SubmissionHook(const SubmissionHook&) = delete;
  SubmissionHook& operator=(const SubmissionHook&) = delete;

  // Relaxed: a submission that races with the creation of a hook may go unreported.
  static bool any() noexcept { return installed.load(std::memory_order_relaxed) != 0; }
  // Thread-safe. Without a hook, this costs one load.
  static void report(Submission::Kind kind, const Stream& stream, const Event* event = nullptr) {
    if (any()) [[unlikely]] {
      deliver(kind, stream, event);
    }
  }

  struct State;

 private:
  static void deliver(Submission::Kind kind, const Stream& stream, const Event* event);

  static inline std::atomic<int> installed{0};
  std::shared_ptr<State> state_;
};

}  // namespace streamgauge
