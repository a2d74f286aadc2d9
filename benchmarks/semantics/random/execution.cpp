#include "semantics/random/execution.h"

#include <fmt/format.h>
#include <streamgauge/streamgauge.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace streamgauge::check::random {
namespace {

std::size_t first(const Set& set) {
  std::size_t position = 0;
  while (!set[position]) ++position;
  return position;
}

class Execution {
 public:
  Execution(const Program& program, const Model& model, Device device,
            std::chrono::nanoseconds patience)
      : program_{program}, model_{model}, device_{device}, patience_{patience}, log_{device} {
    // Create all streams and events first, because CUDA may synchronize when it creates one.
    for (int i = 0; i < model.streams; ++i) streams_.emplace_back(std::in_place, device);
    const Timing timing = device.lacks(Capability::timing) ? Timing::off : Timing::on;
    for (int i = 0; i < model.events; ++i) {
      events_.emplace_back(std::in_place, device, i % 2 == 0 ? Timing::off : timing,
                           i % 3 == 0 ? Waiting::block : Waiting::spin);
    }
  }

  std::optional<Violation> run() {
    {
      std::array<std::jthread, thread_count> threads;
      for (int i = 0; i < thread_count; ++i) threads.at(i) = std::jthread{[this, i] { work(i); }};
    }
    for (std::size_t position = 0; position < program_.size(); ++position) {
      if (model_.gates[position] && !opened_.at(position)) attempt([&] { open(position); });
    }
    attempt([&] {
      synchronize(device_);
      verify_log();
    });
    return violation_;
  }

 private:
  void work(int thread) {
    attempt([&] { set_current_device(device_); });
    for (std::size_t position = 0; position < program_.size(); ++position) {
      const Step& step = model_.steps[position];
      if (program_[position].thread != thread || !step.active) continue;
      for (std::size_t earlier = 0; earlier < position; ++earlier) {
        if (step.after[earlier]) returned_.at(earlier).wait(0);
      }
      attempt([&] { perform(position, step); });
      returned_.at(position) = 1;
      returned_.at(position).notify_all();
    }
  }

  void perform(std::size_t position, const Step& step) {
    auto& stream = streams_[step.stream];
    auto& event = events_[step.event];
    switch (program_[position].action) {
      case Action::launch: return log_.mark(stream.value(), position);
      case Action::record: return event.value().record(stream.value());
      case Action::wait: return stream.value().wait(event.value());
      case Action::query_stream: return query(position, stream.value());
      case Action::query_event: return query(position, event.value());
      case Action::synchronize_stream: return drain(position, stream.value());
      case Action::synchronize_event: return drain(position, event.value());
      case Action::destroy_stream: return stream.reset();
      case Action::destroy_event: return event.reset();
      case Action::close: return close(position, stream.value());
      case Action::open: return open(step.gate);
    }
  }

  template <class Subject>
  void query(std::size_t position, const Subject& subject) {
    if (subject.query()) verify_past(position, "says done");
  }

  template <class Subject>
  void drain(std::size_t position, const Subject& subject) {
    subject.synchronize();
    verify_past(position, "returns");
  }

  void close(std::size_t position, const Stream& stream) {
    const std::scoped_lock lock{mutex_};
    // Once the outcome is known, more gates could only add more timeouts.
    if (!violation_) gates_.at(position).emplace(stream, patience_);
  }

  void open(std::size_t gate) {
    if (!device_.lacks(Capability::settle)) settle(device_);
    for (const int mark : log_.entries()) {
      if (!model_.steps.at(mark).past[gate]) continue;
      report({fmt::format("#{} waits for the gate of #{}", mark, gate),
              "it ran while that gate was closed"});
    }
    opened_.at(gate) = true;
    if (auto& closed = gates_.at(gate)) closed->open();
  }

  void verify_past(std::size_t position, const char* claim) {
    Set missing = model_.steps[position].past;
    for (const int mark : log_.entries()) missing.reset(mark);
    for (std::size_t gate = 0; gate < position; ++gate) {
      if (missing[gate] && opened_.at(gate)) missing.reset(gate);
    }
    if (missing.none()) return;
    report({fmt::format("#{} {} only after #{} has finished", position, claim, first(missing)),
            "it did so before"});
  }

  void verify_log() {
    Set ran;
    for (const int mark : log_.entries()) {
      if (ran[mark]) return report({fmt::format("#{} runs once", mark), "it ran twice"});
      if (const Set overtaken = model_.steps.at(mark).past & model_.launches & ~ran;
          overtaken.any()) {
        return report({fmt::format("#{} runs after #{}", mark, first(overtaken)), "it did not"});
      }
      ran.set(mark);
    }
    if (const Set lost = model_.launches & ~ran; lost.any()) {
      report(
          {fmt::format("#{} has run once the device is synchronized", first(lost)), "it has not"});
    }
  }

  // The program continues after an error, so that every gate is opened and every thread ends.
  template <class Call>
  void attempt(Call call) {
    try {
      call();
    } catch (const Error& error) {
      report({"no error", error.what(), error.cause() == Cause::gate_timeout});
    }
  }

  void report(Violation violation) {
    const std::scoped_lock lock{mutex_};
    if (!violation_ || (violation.stall && !violation_->stall)) violation_ = std::move(violation);
  }

  const Program& program_;
  const Model& model_;
  Device device_;
  std::chrono::nanoseconds patience_;

  Log log_;
  std::vector<std::optional<Stream>> streams_;
  std::vector<std::optional<Event>> events_;
  // These are indexed by position in the program.
  std::array<std::optional<Gate>, longest_program> gates_;
  std::array<std::atomic<bool>, longest_program> opened_{};
  std::array<std::atomic<int>, longest_program> returned_{};

  std::mutex mutex_;
  std::optional<Violation> violation_;
};

}  // namespace

std::optional<Violation> execute(const Program& program, const Model& model, Device device,
                                 std::chrono::nanoseconds patience) {
  return Execution{program, model, device, patience}.run();
}

}  // namespace streamgauge::check::random
