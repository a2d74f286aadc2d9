// Rules about what the host may read once a query has reported completion.
#include <atomic>
#include <functional>
#include <memory>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

// A host function that writes a variable last. On an asynchronous device, it keeps running until
// the host has made a query during its run.
class SlowWrite {
 public:
  explicit SlowWrite(const Stream& stream) : t{stream.trial()} {
    if (!t.has_gates()) state_->released = true;
    stream.enqueue("waits for a query and then writes a variable", [state = state_] {
      state->started = true;
      state->released.wait(false);
      state->written = 1;
    });
  }
  ~SlowWrite() { release(); }

  template <class Subject>
  void expect_visible_after(const Subject& subject) const {
    t.step("poll " + subject.name());
    const bool completed = t.poll([&] {
      const bool started = state_->started;
      if (subject.raw().query()) return true;
      if (started) release();
      return false;
    });
    t.expect(completed, subject.name() + " completes", "it stayed pending");
    t.expect(state_->released, subject.name() + " is pending until the function returns",
             "it is done before that");
    t.expect(state_->written == 1, "the write is visible", "it is not");
  }

 private:
  struct State {
    std::atomic<bool> started{false};
    std::atomic<bool> released{false};
    int written = 0;  // Not atomic, so that ThreadSanitizer checks the query's memory order.
  };

  void release() const {
    state_->released = true;
    state_->released.notify_one();
  }

  const Trial& t;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

STREAMGAUGE_RULE(
    "stream.query-publishes",
    "After a stream's query reports completion, the host sees the writes of its work.") {
  const auto a = t.stream();
  SlowWrite{a}.expect_visible_after(a);
}

STREAMGAUGE_RULE(
    "event.query-publishes",
    "After an event's query reports completion, the host sees the writes of the captured work.") {
  const auto a = t.stream();
  const auto e = t.event();
  const SlowWrite write{a};
  e.record(a);
  write.expect_visible_after(e);
}

}  // namespace
}  // namespace streamgauge::check
