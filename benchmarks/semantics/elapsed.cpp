// Rules about the elapsed time between events. None of them assumes that the device is fast.
#include <fmt/format.h>

#include <chrono>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto work = 1000us;
// This allows for a timer resolution of one microsecond and for drift between the two clocks.
constexpr auto slack = 5us;

void expect_between(Duration low, Duration reading, Duration high) {
  Trial::expect(low * 0.999 - slack <= reading && reading <= high * 1.001 + slack,
                fmt::format("a reading from {:.1f} to {:.1f} us", low / 1us, high / 1us),
                fmt::format("it reads {:.1f} us", reading / 1us));
}

// Records both events around work of a known length, and returns the time that the host measured.
Duration bracket(const Stream& stream, const Event& start, const Event& stop) {
  const auto before = Clock::now();
  start.record(stream);
  stream.spin(work);
  stop.record(stream);
  stop.synchronize();
  return Clock::now() - before;
}

STREAMGAUGE_RULE("time.unit",
                 "The elapsed time is at least the length of the work and at most the time that "
                 "the host measured.") {
  const auto [e, f] = t.events<2>(Timing::on);
  const Duration outer = bracket(t.stream(), e, f);
  expect_between(work, elapsed(e, f), outer);
}

STREAMGAUGE_RULE(
    "time.when-reached",
    "An event gets its timestamp when the stream reaches it, not when record is called.") {
  const auto a = t.stream();
  const auto [e, f] = t.events<2>(Timing::on);
  Gate gate{a};
  e.record(a);
  a.spin(50 * work);
  f.record(a);
  const auto opening = Clock::now();
  gate.open();
  f.synchronize();
  expect_between(50 * work, elapsed(e, f), Clock::now() - opening);
}

STREAMGAUGE_RULE("time.rerecord", "The elapsed time uses an event's latest record.") {
  const auto a = t.stream();
  const auto [e, f] = t.events<2>(Timing::on);
  e.record(a);
  a.spin(20 * work);
  a.synchronize();
  const Duration outer = bracket(a, e, f);
  expect_between(work, elapsed(e, f), outer);
}

STREAMGAUGE_RULE("time.adds-up", "Adjacent intervals add up to the whole.") {
  const auto a = t.stream();
  const auto [e, f, g] = t.events<3>(Timing::on);
  bracket(a, e, f);
  a.spin(work);
  g.record(a);
  g.synchronize();
  const Duration sum = elapsed(e, f) + elapsed(f, g);
  expect_between(sum, elapsed(e, g), sum);
}

STREAMGAUGE_RULE("time.cross-stream", "Events on two streams of a device share one clock.") {
  const auto [a, b] = t.streams<2>();
  const auto [e, f] = t.events<2>(Timing::on);
  const auto before = Clock::now();
  e.record(a);
  b.wait(e);
  b.spin(work);
  f.record(b);
  f.synchronize();
  const Duration outer = Clock::now() - before;
  expect_between(work, elapsed(e, f), outer);
}

STREAMGAUGE_RULE("time.sign",
                 "Reports the elapsed time when the start and stop events are swapped.") {
  const auto [e, f] = t.events<2>(Timing::on);
  bracket(t.stream(), e, f);
  const Duration forward = elapsed(e, f);
  try {
    const Duration backward = elapsed(f, e);
    if (std::chrono::abs(forward + backward) < slack) t.observe("the same interval, negative");
    t.observe(fmt::format("{:.1f} us, for {:.1f} us unswapped", backward / 1us, forward / 1us));
  } catch (const Error& error) {
    t.observe(error.what());
  }
}

// Expects `bad` to be rejected both as the start and as the stop. `good` is complete and timed.
void expect_refused(Cause cause, const Event& good, const Event& bad) {
  Trial::expect_error(cause, [&] { elapsed(bad, good); });
  Trial::expect_error(cause, [&] { elapsed(good, bad); });
}

STREAMGAUGE_RULE("time.unrecorded",
                 "The elapsed time is an error if either event was never recorded.") {
  const auto [e, f] = t.events<2>(Timing::on);
  e.record(t.stream());
  e.synchronize();
  expect_refused(Cause::not_recorded, e, f);
}

STREAMGAUGE_RULE("time.untimed", "The elapsed time is an error if either event is untimed.") {
  const auto e = t.event(Timing::on);
  const auto f = t.event(Timing::off);
  bracket(t.stream(), e, f);
  expect_refused(Cause::not_timed, e, f);
}

STREAMGAUGE_RULE("time.pending",
                 "The elapsed time is an immediate error if either event is pending.") {
  const auto a = t.stream();
  const auto [e, f] = t.events<2>(Timing::on);
  bracket(a, e, f);
  const Gate gate{a};
  f.record(a);
  expect_refused(Cause::not_ready, e, f);
}

STREAMGAUGE_RULE(
    "time.precedence",
    "Reports which error takes precedence when one event is pending and the other is unusable.") {
  const auto a = t.stream();
  const auto [pending, unrecorded] = t.events<2>(Timing::on);
  const auto untimed = t.event(Timing::off);
  untimed.record(a);
  untimed.synchronize();
  const Gate gate{a};
  pending.record(a);
  const auto error_with = [&](const Event& other) {
    const Error error = t.expect_error([&] { elapsed(pending, other); });
    if (error.native_code() != 0) return fmt::format("error {}", error.native_code());
    return std::string{error.cause() == Cause::not_ready ? "not ready" : "the other event's error"};
  };
  t.observe(fmt::format("with an untimed event: {}; with an unrecorded event: {}",
                        error_with(untimed), error_with(unrecorded)));
}

}  // namespace
}  // namespace streamgauge::check
