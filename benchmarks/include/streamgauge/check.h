// Defines rules, which are tests of correct behavior. Link against streamgauge::check_main, which
// provides `main`.
#pragma once

#if __cplusplus < 202002L
#error "streamgauge needs C++20; remove the setting that selects an older C++ or CUDA standard"
#endif

#include <streamgauge/detail/unique_name.h>
#include <streamgauge/streamgauge.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace streamgauge::check {

class Event;
class Trial;

// The base of a rule's streams and events. They wrap the runtime's handles, and block and throw
// as those do. They log each call before they make it, so that a failure can print the sequence of
// calls that led to it.
template <class Handle>
class Named {
 public:
  Named(Trial& trial, std::string name, Handle handle);

  const std::string& name() const noexcept { return name_; }
  // Returns the wrapped handle, for calls that should not be logged.
  const Handle& raw() const { return *handle_; }
  Trial& trial() const noexcept { return *trial_; }

  bool query() const;
  void synchronize() const;
  void destroy();

 private:
  Trial* trial_;
  std::string name_;
  std::shared_ptr<const Handle> handle_;  // null after `destroy`
};

class Stream : public Named<streamgauge::Stream> {
 public:
  using Named::Named;

  // Launches a task that appends `value` to the trial's log. Such a task is called a mark.
  void mark(int value) const;
  void spin(std::chrono::microseconds length) const;
  void launch(const std::string& what, const probe::Work& work) const;
  void enqueue(const std::string& what, Task function) const;
  void wait(const Event& event) const;
  void wait(const Stream& other) const;
};

class Event : public Named<streamgauge::Event> {
 public:
  using Named::Named;

  void record(const Stream& stream) const;
};

Duration elapsed(const Event& start, const Event& stop);

// Creating one skips the rule on a device without gates. If the gate times out, the timeout
// overrides any other outcome of the rule.
class Gate {
 public:
  explicit Gate(const Stream& stream);
  ~Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  const std::string& name() const noexcept { return name_; }
  void open();
  // Returns once the stream is running the gate.
  void await_entry() const;

 private:
  const Stream& stream_;
  Trial& trial_;
  std::string name_;
  streamgauge::Gate gate_;
};

// One run of one rule. The rule passes if its body returns. Every other outcome is signalled by an
// exception. A rule runs in a worker process, so a crash or a hang fails only that rule.
class Trial {
 public:
  using Marks = std::vector<int>;

  struct State;  // This is private to the checker.
  explicit Trial(State& state) : state_{state} {}
  State& state() const noexcept { return state_; }

  Device device() const noexcept;
  // Returns another device of the same back end. Skips the rule if there is none.
  Device other_device() const;
  bool has_gates() const noexcept;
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

  Log& log() noexcept;
  void synchronize_device() const;
  // Runs `body` on a new thread, with the trial's device current, and waits for it.
  void on_another_thread(const std::function<void()>& body) const;

  // Calls `round` with 0, 1, 2 and so on, `count` times or until the time limit. The flag --effort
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
  template <class Handle>
  void expect_done(const Handle& subject) const {
    expect(subject.query(), subject.name() + " is done", "it is pending");
  }
  // Expects the subject to stay pending after all runnable work has had time to run.
  template <class Handle>
  void expect_pending(const Handle& subject) const {
    step("query " + subject.name());
    expect(!after_settling([&] { return subject.raw().query(); }), subject.name() + " is pending",
           "it is done");
  }
  // Expects the subject to complete while it is polled.
  template <class Handle>
  void expect_completes(const Handle& subject) const {
    expect(completes(subject), subject.name() + " completes", "it stayed pending");
  }
  // Expects the subject to complete while another stream is held by a gate. If it does not, and the
  // device lacks Capability::overlap, the rule is inconclusive.
  template <class Handle>
  void expect_overtakes(const Handle& subject) const {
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
  void remark(std::string fact);

  // Adds a step to the sequence that a failure prints. Thread-safe.
  void step(const std::string& text) const;
  // Discards the steps so far.
  void forget_steps() const;
  // Announces what a destructor does next, in case that hangs or crashes.
  static void cleanup(const std::string& text) noexcept;
  // Returns whether `condition` becomes true within half of a gate's timeout. `briefly` waits only
  // a tenth as long, for cases in which either answer is acceptable.
  bool poll(const std::function<bool()>& condition, bool briefly = false) const;
  // Returns whether `condition` is true after all runnable work has had time to run.
  bool after_settling(const std::function<bool()>& condition) const;

 private:
  template <class Handle>
  bool completes(const Handle& subject) const {
    step("poll " + subject.name());
    return poll([&] { return subject.raw().query(); });
  }
  template <std::size_t count, class Make>
  static auto several(Make make) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return std::array{(static_cast<void>(i), make())...};
    }(std::make_index_sequence<count>{});
  }

  State& state_;
};

enum class Subject {
  device,   // The rule tests the device, its driver or your own code.
  runtime,  // The rule tests streamgauge's own runtime.
};

// The declaration of a rule. STREAMGAUGE_RULE sets the first three fields.
struct Rule {
  void (*run)(Trial&);
  std::string id;
  std::string description;  // Shown in listings and reports.
  Subject subject = Subject::device;
  std::string_view only_on{};      // The back end whose native API the rule calls, if any.
  bool faults = false;             // Causes a device fault, so it is opt-in and ends its process.
  bool ends_process = false;       // May leave state behind that would fail later rules.
  void (*peer)(Device) = nullptr;  // The body of the second process, if the rule starts one.
};

// Adds a rule to the program. Call it before `main` starts, which reports an invalid or duplicate
// id. Returns true, so that it can initialize a static variable.
bool add_rule(Rule rule);

}  // namespace streamgauge::check

// Defines a rule, whose body receives its Trial as `t`. Further arguments are designated
// initializers for the fields of Rule, in their order.
// NOLINTBEGIN(misc-use-anonymous-namespace): the body follows the macro
#define STREAMGAUGE_RULE(name, sentence, ...)                               \
  static void STREAMGAUGE_UNIQUE(rule_body)(::streamgauge::check::Trial&);  \
  [[maybe_unused]] static const bool STREAMGAUGE_UNIQUE(rule_added) =       \
      ::streamgauge::check::add_rule({.run = STREAMGAUGE_UNIQUE(rule_body), \
                                      .id = (name),                         \
                                      .description = (sentence),            \
                                      __VA_ARGS__});                        \
  static void STREAMGAUGE_UNIQUE(rule_body)([[maybe_unused]] ::streamgauge::check::Trial & t)
// NOLINTEND(misc-use-anonymous-namespace)
