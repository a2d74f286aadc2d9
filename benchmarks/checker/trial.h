// The only header that a file of rules needs to include.
#pragma once

#include <streamgauge/streamgauge.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "checker/channel.h"
#include "checker/handles.h"
#include "checker/outcome.h"
#include "checker/rule.h"

namespace streamgauge::check {

// The state that all trials in a worker process share.
struct WorkerState {
  Device device;
  const Settings& settings;
  std::optional<std::string> no_gates;  // The reason why gates are unavailable, if they are.
  bool warmed_up = false;
};

// One run of one rule. The rule passes if its body returns. Every other outcome is signalled by an
// exception.
class Trial {
 public:
  using Marks = std::vector<int>;

  static Outcome run(const Rule& rule, WorkerState& worker);

  Device device() const noexcept { return worker_.device; }
  // Returns another device of the same back end. Skips the rule if there is none.
  Device other_device() const;
  const Settings& settings() const noexcept { return worker_.settings; }
  const Rule& rule() const noexcept { return rule_; }
  bool has_gates() const noexcept { return !worker_.no_gates; }
  // Returns Timing::on if the device supports it, for rules that also work without timing.
  Timing timing_if_any() const;
  // Skips the rule if the device lacks the capability. Creating a gate, a timed event or a blocking
  // stream does this automatically.
  void need(Capability capability) const;

  // Streams are named A, B, C and events E, F, G in the order of creation. Create them before any
  // gate, because CUDA may synchronize when it creates one.
  Stream stream(StreamOptions options = {}) { return stream(device(), options); }
  Stream stream(Device device, StreamOptions options = {});
  Stream default_stream() { return default_stream(device()); }
  Stream default_stream(Device device);
  Event event(Timing timing = Timing::off, Waiting waiting = Waiting::spin);
  Event event(Device device, Timing timing = Timing::off, Waiting waiting = Waiting::spin);
  template <std::size_t count>
  std::array<Stream, count> streams() {
    return several<count>([&] { return stream(); });
  }
  template <std::size_t count>
  std::array<Event, count> events(Timing timing = Timing::off) {
    return several<count>([&] { return event(timing); });
  }

  Log& log() noexcept { return log_; }
  void synchronize_device() const;
  // Runs `body` on a new thread, with the trial's device current, and waits for it.
  void on_another_thread(const std::function<void()>& body) const;

  // Calls `round` with 0, 1, 2 and so on, `count` times or until the time limit. Settings::effort
  // scales both. `what` replaces the steps of the rounds in the printed sequence.
  void repeat(int count, const std::string& what, const std::function<void(int)>& round,
              Duration limit = std::chrono::seconds{1});

  // Each of the following functions fails the rule if its expectation is not met.
  static void expect(bool holds, const std::string& expected, const std::string& happened);
  // Expects the log to contain exactly these marks now.
  void expect_marks(const Marks& marks) const;
  // Expects the log to stay empty after all runnable work has had time to run.
  void expect_nothing_ran() const;
  // Expects a single query to report completion.
  template <class Subject>
  void expect_done(const Subject& subject) const {
    expect(subject.query(), subject.name() + " is done", "it is pending");
  }
  // Expects the subject to stay pending after all runnable work has had time to run.
  template <class Subject>
  void expect_pending(const Subject& subject) const {
    step("query " + subject.name());
    expect(!after_settling([&] { return subject.raw().query(); }), subject.name() + " is pending",
           "it is done");
  }
  // Expects the subject to complete while it is polled.
  template <class Subject>
  void expect_completes(const Subject& subject) const {
    expect(completes(subject), subject.name() + " completes", "it stayed pending");
  }
  // Expects the subject to complete while another stream is held by a gate. If it does not, and the
  // device lacks Capability::overlap, the rule is inconclusive.
  template <class Subject>
  void expect_overtakes(const Subject& subject) const {
    if (!completes(subject)) stalled(subject.name() + " completes", "it stayed pending");
  }
  // Makes `call` on the given number of other threads, then opens the gate. Expects each call to
  // return only after the gate has opened and these marks have run.
  void expect_blocks(Gate& gate, const Marks& marks, const std::function<void()>& call,
                     int threads = 1) const;
  // Expects `call` to throw, and returns the error.
  static Error expect_error(const std::function<void()>& call);
  static Error expect_error(Cause cause, const std::function<void()>& call);

  // These functions end the rule.
  [[noreturn]] static void fail(const std::string& expected, const std::string& happened);
  [[noreturn]] static void observe(const std::string& what);
  [[noreturn]] static void skip(const std::string& reason);
  // Reports that work made no progress while another stream was held. This is a failure if the
  // device guarantees overlap, and inconclusive otherwise.
  [[noreturn]] void stalled(const std::string& expected, const std::string& happened) const;
  // Sets the detail that is shown if the rule passes.
  void remark(std::string fact) { remark_ = std::move(fact); }

  // Adds a step to the sequence that a failure prints. Thread-safe.
  void step(const std::string& text) const;
  void forget_steps() const;
  // Announces what a destructor does next, in case that hangs or crashes.
  static void cleanup(const std::string& text) noexcept;
  // Makes a call that waits for work. If that takes long and the rule has several streams, a gate
  // may time out merely because the streams did not overlap.
  void wait_for_work(const std::function<void()>& call) const;
  // Returns whether `condition` becomes true within half of a gate's timeout. `briefly` waits only
  // a tenth as long, for cases in which either answer is acceptable.
  bool poll(const std::function<bool()>& condition, bool briefly = false) const;
  // Returns whether `condition` is true after all runnable work has had time to run.
  bool after_settling(const std::function<bool()>& condition) const;

 private:
  friend class Gate;

  Trial(const Rule& rule, WorkerState& worker)
      : rule_{rule}, worker_{worker}, log_{worker.device} {}
  Outcome decide();
  Outcome explain_gate_timeout() const;
  std::string announce_gate(const Stream& stream);
  void note_gate_timeout() noexcept { gate_timed_out_ = true; }

  template <class Subject>
  bool completes(const Subject& subject) const {
    step("poll " + subject.name());
    return poll([&] { return subject.raw().query(); });
  }
  template <std::size_t count, class Make>
  static auto several(Make make) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return std::array{(static_cast<void>(i), make())...};
    }(std::make_index_sequence<count>{});
  }

  const Rule& rule_;
  WorkerState& worker_;
  Log log_;
  std::vector<Device> used_{worker_.device};
  std::string remark_;
  char next_stream_ = 'A';
  char next_event_ = 'E';
  int gates_ = 0;
  int streams_ = 0;
  mutable std::atomic<bool> may_lack_overlap_{false};
  std::atomic<bool> gate_timed_out_{false};
};

}  // namespace streamgauge::check
