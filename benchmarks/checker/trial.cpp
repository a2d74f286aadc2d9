#include "checker/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <future>
#include <list>
#include <thread>

#include "checker/blocked_call.h"

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Set during Trial::repeat, whose rounds take too many steps to log.
std::atomic<bool> muted{false};

// This is not a std::exception, so that a rule cannot catch it by accident.
struct EarlyExit {
  Outcome outcome;
};

[[noreturn]] void end(Status status, std::string detail) {
  if (needs_attention(status)) supervisor->send({Message::Kind::finding, detail});
  throw EarlyExit{{status, std::move(detail)}};  // NOLINT(bugprone-std-exception-baseclass)
}

Outcome stall(Device device, const std::string& expected, const std::string& happened) {
  const auto reason = device.lacks(Capability::overlap);
  if (!reason) return {Status::fail, mismatch(expected, happened)};
  return {Status::inconclusive, mismatch(expected, happened + ", but " + *reason)};
}

std::string describe(const Trial::Marks& marks) {
  return marks.empty() ? "no mark has run"
                       : fmt::format("the log reads {}", fmt::join(marks, ", "));
}

// Only a call that waits for work has a reason to block. But CUDA's own API has many calls that
// may synchronize, so the rules that use it get the benefit of the doubt.
Outcome explain_gate_timeout(const Trial::State& state) {
  const char* const expected = "every step returns while a gate is closed";
  const char* const happened = "one blocked until the gate timed out";
  if (state.may_lack_overlap || !state.rule.only_on.empty()) {
    return stall(state.worker.device, expected, happened);
  }
  return {Status::fail, mismatch(expected, happened)};
}

Outcome decide(const Rule& rule, WorkerState& worker) {
  Trial::State state{rule, worker};
  Trial trial{state};
  Outcome outcome;
  try {
    rule.run(trial);
    outcome.detail = state.remark;
  } catch (const EarlyExit& early_exit) {
    outcome = early_exit.outcome;
  } catch (const Error& error) {
    if (error.cause() != Cause::gate_timeout && !state.gate_timed_out) throw;
    state.gate_timed_out = true;
  }
  // Nothing that was observed after a gate timed out is valid.
  if (state.gate_timed_out) return explain_gate_timeout(state);
  if (!needs_attention(outcome.status) && !rule.faults && !rule.ends_process) {
    // Leftover work and errors must not affect the next rule.
    trial.step("synchronize all devices");
    for (const Device used : state.used) synchronize(used);
  }
  return outcome;
}

}  // namespace

Outcome run_rule(const Rule& rule, WorkerState& worker) {
  if (!rule.only_on.empty() && rule.only_on != worker.device.backend().name()) {
    return {Status::skip, fmt::format("it tests the native API of {}", rule.only_on)};
  }
  if (rule.faults && !worker.settings.allow_faults) {
    return {Status::skip, "it causes a GPU fault on purpose; enable it with --allow-faults"};
  }
  try {
    if (!std::exchange(worker.warmed_up, true)) {
      supervisor->send(
          {Message::Kind::step,
           "create a stream, launch each kind of work on it, synchronize it and destroy it"});
      const Log warm_up{worker.device};
      supervisor->send({Message::Kind::forget});
    }
    return decide(rule, worker);
  } catch (const std::exception& error) {
    return {Status::fail, mismatch("no error", error.what())};
  }
}

Device Trial::device() const noexcept { return state_.worker.device; }

bool Trial::has_gates() const noexcept { return !state_.worker.no_gates; }

Log& Trial::log() noexcept { return state_.log; }

void Trial::remark(std::string fact) { state_.remark = std::move(fact); }

void Trial::State::wait_for_work(const std::function<void()>& call) {
  const auto start = Clock::now();
  call();
  // A display's watchdog shortens every gate to one second.
  const auto shortest_gate = std::min<std::chrono::nanoseconds>(worker.settings.patience, 1s);
  if (streams > 1 && Clock::now() - start > shortest_gate / 4) may_lack_overlap = true;
}

void Trial::repeat(int count, const std::string& what, const std::function<void(int)>& round,
                   Duration limit) {
  const int wanted = static_cast<int>(std::ceil(count * settings_of(*this).effort));
  const auto end = Clock::now() + (limit * std::max(settings_of(*this).effort, 1.0));
  step(fmt::format("repeat up to {} times: {}", wanted, what));
  int done = 0;
  muted = true;
  try {
    for (auto reported = Clock::now(); done < wanted && reported < end; ++done) {
      round(done);
      if (Clock::now() - reported < 20ms) continue;
      supervisor->send({Message::Kind::alive});
      reported = Clock::now();
    }
  } catch (...) {
    muted = false;
    step(fmt::format("stop in round {}", done + 1));
    throw;
  }
  muted = false;
  remark(done == wanted ? fmt::format("{} rounds", done)
                        : fmt::format("{} of {} rounds{}", done, wanted, reached_time_limit));
}

Device Trial::other_device() const {
  Backend& backend = device().backend();
  if (backend.device_count() < 2) skip("it needs two devices");
  return {backend, (device().index() + 1) % backend.device_count()};
}

Timing Trial::timing_if_any() const {
  return device().lacks(Capability::timing) ? Timing::off : Timing::on;
}

void Trial::need(Capability capability) const {
  const auto reason =
      capability == Capability::gates ? state_.worker.no_gates : device().lacks(capability);
  if (reason) skip(*reason);
}

Stream Trial::stream(Device device, StreamOptions options) {
  if (options.blocking) need(Capability::blocking_streams);
  const std::string name{state_.next_stream++};
  step(fmt::format("create {}stream {} on {}{}", options.blocking ? "blocking " : "", name,
                   device.name(),
                   options.priority != 0 ? fmt::format(", priority {}", options.priority) : ""));
  state_.used.push_back(device);
  ++state_.streams;
  return {*this, name, streamgauge::Stream{device, options}};
}

Stream Trial::default_stream(Device device) {
  state_.used.push_back(device);
  ++state_.streams;
  return {*this, device.name() + "'s default stream", streamgauge::default_stream(device)};
}

Event Trial::event(Timing timing, Waiting waiting) { return event(device(), timing, waiting); }

Event Trial::event(Device device, Timing timing, Waiting waiting) {
  if (timing == Timing::on) need(Capability::timing);
  const std::string name{state_.next_event++};
  step(fmt::format("create {}{}event {} on {}", timing == Timing::on ? "timed " : "",
                   waiting == Waiting::block ? "blocking " : "", name, device.name()));
  return {*this, name, streamgauge::Event{device, timing, waiting}};
}

void Trial::synchronize_device() const {
  step("synchronize " + device().name());
  state_.wait_for_work([&] { synchronize(device()); });
}

void Trial::on_another_thread(const std::function<void()>& body) const {
  step("on another thread:");
  std::async(std::launch::async, [&] {
    set_current_device(device());  // Otherwise CUDA would create a context on GPU 0.
    body();
  }).get();
  step("back on the first thread:");
}

void Trial::expect(bool holds, const std::string& expected, const std::string& happened) {
  if (!holds) fail(expected, happened);
}

void Trial::fail(const std::string& expected, const std::string& happened) {
  end(Status::fail, mismatch(expected, happened));
}

void Trial::expect_marks(const Marks& marks) const {
  const Marks seen = state_.log.entries();
  expect(seen == marks, describe(marks), describe(seen));
}

void Trial::expect_nothing_ran() const {
  after_settling([&] { return !state_.log.entries().empty(); });
  expect_marks({});
}

void Trial::expect_blocks(Gate& gate, const Marks& marks, const std::function<void()>& call,
                          int threads) const {
  std::list<BlockedCall> calls;
  bool early = false;
  for (int i = 0; i < threads; ++i) {
    step("on another thread:");
    auto& started = calls.emplace_back([&] {
      set_current_device(device());
      call();
      expect_marks(marks);
    });
    early |= started.has_returned();
  }
  gate.open();
  for (auto& each : calls) each.join();
  expect(!early, "the call waits until " + gate.name() + " opens", "it returned before");
}

Error Trial::expect_error(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    supervisor->send({Message::Kind::error});
    return error;
  }
  fail("the call fails", "it succeeded");
}

Error Trial::expect_error(Cause cause, const std::function<void()>& call) {
  Error error = expect_error(call);
  expect(error.cause() == cause, "the error names this fault", error.what());
  return error;
}

void Trial::observe(const std::string& what) { end(Status::observed, what); }

void Trial::skip(const std::string& reason) { end(Status::skip, reason); }

void Trial::stalled(const std::string& expected, const std::string& happened) const {
  auto [status, detail] = stall(device(), expected, happened);
  end(status, std::move(detail));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): steps belong to a trial
void Trial::step(const std::string& text) const {
  if (!muted) supervisor->send({Message::Kind::step, text});
}

void Trial::cleanup(const std::string& text) noexcept {
  if (!muted) supervisor->send({Message::Kind::cleanup, text});
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Trial::forget_steps() const { supervisor->send({Message::Kind::forget}); }

bool Trial::poll(const std::function<bool()>& condition, bool briefly) const {
  const auto start = Clock::now();
  bool holds = false;
  state_.wait_for_work([&] {
    for (;;) {
      const auto waited = Clock::now() - start;
      holds = condition();
      if (holds || waited > settings_of(*this).patience / (briefly ? 20 : 2)) return;
      // On a busy core, a yield gives away a whole time slice, whereas a short sleep does not.
      if (waited > 20us) std::this_thread::sleep_for(10us);
    }
  });
  return holds;
}

bool Trial::after_settling(const std::function<bool()>& condition) const {
  if (!device().lacks(Capability::settle)) {
    settle(device());
    return condition();
  }
  // This waits for hundreds of launch latencies. Too short a wait could let a slow, faulty device
  // pass, but it cannot fail a correct one. Rules also check the order of the marks afterwards.
  for (int attempt = 0; attempt < 16; ++attempt) {
    if (condition()) return true;
    std::this_thread::sleep_for(
        std::chrono::microseconds{100});  // A CPU device may need this core.
  }
  return condition();
}

}  // namespace streamgauge::check
