#include "timer.h"

#include <streamgauge/error.h>
#include <streamgauge/gate.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <sstream>

namespace streamgauge {
namespace {

using Clock = std::chrono::steady_clock;

// A whole batch is queued at once, so on a device with unbounded queues it must fit in memory.
constexpr int largest_batch = 1 << 16;

Stream checked(const std::function<void()>& work, const Stream& stream,
               const TimeOptions& options) {
  if (!work) throw Error{Cause::misuse, "there is no work to time"};
  if (options.warm_up < 1 || options.samples < 1 || options.batch < 0 ||
      options.patience.count() <= 0) {
    throw Error{Cause::misuse,
                "cannot time with these options: warm_up, samples and patience must be positive, "
                "and batch positive or 0"};
  }
  stream.device().require(Capability::timing);
  return stream;
}

bool opens_in_time(Gate& gate) {
  try {
    gate.open();
    return true;
  } catch (const Error& error) {
    if (error.cause() != Cause::gate_timeout) throw;
    return false;
  }
}

Duration quantile(std::vector<Duration> values, double share) {
  std::ranges::sort(values);
  const double at = share * static_cast<double>(values.size() - 1);
  const auto below = values[static_cast<std::size_t>(std::floor(at))];
  const auto above = values[static_cast<std::size_t>(std::ceil(at))];
  return below + (above - below) * (at - std::floor(at));
}

int choose_batch(Duration one_call) {
  constexpr Duration target = std::chrono::milliseconds{1};
  // Each call may make several launches, and the launch queue is finite.
  constexpr int max_batch = 32;
  return one_call * max_batch <= target ? max_batch
                                        : static_cast<int>(std::ceil(target / one_call));
}

// Formats a time, such as "2.1 ms".
std::string to_text(Duration time) {
  constexpr std::array units{"ns", "us", "ms", "s"};
  double value = time.count();
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  std::ostringstream text;
  text << std::setprecision(3) << value << ' ' << units.at(unit);
  return text.str();
}

// The largest batch time that may be only noise. After a long wait at the gate, a device resumes
// with cold caches. Even an empty batch can then measure a few microseconds longer than the empty
// pairs, which do not wait.
Duration noise_of_batch(const TimeReport& report, Duration host_time) {
  constexpr Duration max_cold_start = std::chrono::microseconds{3};
  return std::max(report.empty_pair, std::min(host_time * report.batch / 200, max_cold_start));
}

void add_warnings(Timer::Result& result, Duration host_time, Device device) {
  const TimeReport& report = result.report;
  const auto warn = [&](const char* summary, const std::string& note) {
    result.warning.append(result.warning.empty() ? "" : "; ").append(summary);
    result.report.notes.push_back(note);
  };
  if (report.blocked) {
    warn("blocked behind the gate, so launch gaps are included",
         "The work blocked behind the gate: it synchronizes, allocates or fills the launch queue. "
         "It was timed without a gate, so the result includes the host's launch gaps.");
  } else if (const auto why = device.lacks(Capability::gates)) {
    warn("no gate, so host time is included",
         "The result includes the host's time, because there is no gate: " + *why + '.');
  }
  const std::string on_host = "The host spent " + to_text(host_time) + " per call";
  if (report.median * report.batch <= noise_of_batch(report, host_time)) {
    warn("nothing measurable ran on the stream",
         "Nothing measurable ran on this stream, so the result is noise. " + on_host +
             ". Does the work go to this stream?");
  } else if (report.gated && host_time > 10 * report.median) {
    warn("the host takes far longer than the device",
         on_host + ", far more than the device. The result does not include that time.");
  }
}

}  // namespace

Timer::Timer(const std::function<void()>& work, const Stream& stream, const TimeOptions& options)
    : work_{work},
      stream_{checked(work, stream, options)},
      options_{options},
      has_gates_{!stream.device().lacks(Capability::gates)} {
  if (options.flush_cache) flush_.emplace(stream);
  Duration one_call = Duration::max();
  for (int i = 0; i < options.warm_up; ++i) one_call = std::min(one_call, ungated(1));

  // A flush must stay outside of the timestamps, so only one call fits between them.
  const int most = flush_ ? 1 : largest_batch;
  wanted_batch_ = std::min(options.batch > 0 ? options.batch : choose_batch(one_call), most);
  batch_ = wanted_batch_;
  blocked_ = has_gates_ && !gated(1);
}

void Timer::measure_batch() {
  if (!has_gates_ || blocked_) return readings_.push_back(ungated(batch_));
  if (const auto reading = gated(batch_)) return readings_.push_back(*reading);
  readings_.clear();
  blocked_ = batch_ == 1;
  batch_ = blocked_ ? wanted_batch_ : std::max(batch_ / 4, 1);
}

Timer::Result Timer::summarize(int samples) {
  while (std::ssize(readings_) < samples) measure_batch();
  const std::vector<Duration> readings{readings_.end() - samples, readings_.end()};

  Result result;
  TimeReport& report = result.report;
  report.batch = batch_;
  report.samples = samples;
  report.gated = has_gates_ && !blocked_;
  report.blocked = blocked_;
  report.empty_pair = empty_pair();
  report.median = std::max(quantile(readings, 0.5) - report.empty_pair, {}) / batch_;
  report.spread = (quantile(readings, 0.75) - quantile(readings, 0.25)) / batch_;
  report.notes = {
      flush_ ? "Caches were flushed before each call. The result does not include that time."
             : "Caches were warm: the calls ran back to back, so work on cold data will take "
               "longer."};
  add_warnings(result, quickest_call_, stream_.device());
  return result;
}

void Timer::queue(int calls) {
  if (flush_) flush_->queue();
  start_.record(stream_);
  const auto before = Clock::now();
  for (int i = 0; i < calls; ++i) work_();
  if (calls > 0) {
    last_call_ = Duration{Clock::now() - before} / calls;
    quickest_call_ = std::min(quickest_call_, last_call_);
  }
  stop_.record(stream_);
}

Duration Timer::read() const {
  options_.wait ? options_.wait(stop_) : stop_.synchronize();
  stream_.synchronize();  // reports work that has failed
  return elapsed(start_, stop_);
}

Duration Timer::ungated(int calls) {
  queue(calls);
  ungated_call_ = last_call_;
  return read();
}

std::optional<Duration> Timer::gated(int calls) {
  // A second, longer attempt distinguishes a blocked call from a thread that was only descheduled.
  for (const double factor : {1, 4}) {
    const auto deadline = (2 * calls * ungated_call_) + (factor * options_.patience);
    Gate gate{stream_, std::chrono::ceil<std::chrono::nanoseconds>(deadline)};
    queue(calls);
    const bool held = opens_in_time(gate);
    const Duration reading = read();
    if (held && !gate.timed_out()) return reading;
  }
  return std::nullopt;
}

// Empty pairs follow a flush too, because it also slows down the timestamps. There are fewer of
// them then, because a flush takes milliseconds on a CPU.
Duration Timer::empty_pair() {
  std::vector<Duration> pairs(flush_ ? 7 : 21);
  for (auto& pair : pairs) {
    const auto reading = has_gates_ && !blocked_ ? gated(0) : ungated(0);
    if (!reading) throw Error{Cause::gate_timeout, "two timed records blocked behind a gate"};
    pair = *reading;
  }
  return quantile(pairs, 0.5);
}

}  // namespace streamgauge
