#include <streamgauge/error.h>
#include <streamgauge/event.h>
#include <streamgauge/gate.h>
#include <streamgauge/guard.h>
#include <streamgauge/time.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <optional>
#include <sstream>

namespace streamgauge {
namespace {

using Clock = std::chrono::steady_clock;

// A whole batch is queued at once, so on a device with unbounded queues it must fit in memory.
constexpr int largest_batch = 1 << 16;

// Measures the device time of a batch of calls between two timestamps.
class Stopwatch {
 public:
  Stopwatch(const std::function<void()>& work, const Stream& stream, const TimeOptions& options)
      : work_{work}, stream_{stream}, options_{options} {}

  Duration ungated(int calls) {
    const auto before = Clock::now();
    queue(calls);
    if (calls > 0) host_time_of_call_ = (Clock::now() - before) / calls;
    return read();
  }

  // The shortest host time per call in any batch.
  Duration quickest_call() const { return quickest_call_; }

  // Returns std::nullopt if the calls blocked while the gate was closed.
  std::optional<Duration> gated(int calls) {
    // A second, longer attempt distinguishes a blocked call from a thread that was only
    // descheduled.
    for (const double factor : {1, 4}) {
      const auto deadline = (2 * calls * host_time_of_call_) + (factor * options_.patience);
      Gate gate{stream_, std::chrono::ceil<std::chrono::nanoseconds>(deadline)};
      queue(calls);
      const bool held = opens_in_time(gate);
      const Duration reading = read();
      if (held && !gate.timed_out()) return reading;
    }
    return std::nullopt;
  }

 private:
  static bool opens_in_time(Gate& gate) {
    try {
      gate.open();
      return true;
    } catch (const Error& error) {
      if (error.cause() != Cause::gate_timeout) throw;
      return false;
    }
  }

  void queue(int calls) {
    start_.record(stream_);
    const auto before = Clock::now();
    for (int i = 0; i < calls; ++i) work_();
    if (calls > 0) {
      quickest_call_ = std::min(quickest_call_, Duration{Clock::now() - before} / calls);
    }
    stop_.record(stream_);
  }

  Duration read() const {
    options_.wait ? options_.wait(stop_) : stop_.synchronize();
    stream_.synchronize();  // reports work that has failed
    return elapsed(start_, stop_);
  }

  const std::function<void()>& work_;
  const Stream& stream_;
  const TimeOptions& options_;
  const Event start_{stream_.device(), Timing::on};
  const Event stop_{stream_.device(), Timing::on, Waiting::block};  // frees the core
  Duration host_time_of_call_{};
  Duration quickest_call_ = Duration::max();
};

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

// Measures batches of report.batch calls. If the gate times out, the launch queue may have been
// full, so it starts again with a smaller batch. If even one call blocks, it measures without a
// gate.
std::vector<Duration> read_batches(Stopwatch& stopwatch, TimeReport& report) {
  const int wanted = report.batch;
  if (report.gated && !stopwatch.gated(1)) report.blocked = true;
  std::vector<Duration> readings;
  while (std::ssize(readings) < report.samples) {
    if (report.blocked) {
      report.gated = false;
      report.batch = wanted;
    }
    if (const auto reading =
            report.gated ? stopwatch.gated(report.batch) : stopwatch.ungated(report.batch)) {
      readings.push_back(*reading);
      continue;
    }
    readings.clear();
    report.blocked = report.batch == 1;
    report.batch = std::max(report.batch / 4, 1);
  }
  return readings;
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

std::vector<std::string> notes_on(const TimeReport& report, Duration host_time, Device device) {
  std::vector<std::string> notes{
      "Caches were warm: the calls ran back to back, so work on cold data will take longer."};
  if (report.blocked) {
    notes.emplace_back(
        "The work blocked behind the gate: it synchronizes, allocates or fills the launch queue. "
        "It was timed without a gate, so the result includes the host's launch gaps.");
  } else if (const auto why = device.lacks(Capability::gates)) {
    notes.push_back("The result includes the host's time, because there is no gate: " + *why + '.');
  }
  const std::string on_host = "The host spent " + to_text(host_time) + " per call";
  if (report.median * report.batch <= noise_of_batch(report, host_time)) {
    notes.push_back("Nothing measurable ran on this stream, so the result is noise. " + on_host +
                    ". Does the work go to this stream?");
  } else if (report.gated && host_time > 10 * report.median) {
    notes.push_back(on_host + ", far more than the device. The result does not include that time.");
  }
  return notes;
}

}  // namespace

TimeReport time(const std::function<void()>& work, const Stream& stream,
                const TimeOptions& options) {
  if (!work) throw Error{Cause::misuse, "there is no work to time"};
  if (options.warm_up < 1 || options.samples < 1 || options.batch < 0 ||
      options.patience.count() <= 0) {
    throw Error{Cause::misuse,
                "cannot time with these options: warm_up, samples and patience must be positive, "
                "and batch positive or 0"};
  }
  const Device device = stream.device();
  device.require(Capability::timing);
  const StreamGuard guard{stream};
  Stopwatch stopwatch{work, stream, options};

  Duration one_call = Duration::max();
  for (int i = 0; i < options.warm_up; ++i) one_call = std::min(one_call, stopwatch.ungated(1));

  TimeReport report;
  report.batch =
      options.batch > 0 ? std::min(options.batch, largest_batch) : choose_batch(one_call);
  report.samples = options.samples;
  report.gated = !device.lacks(Capability::gates);
  const auto readings = read_batches(stopwatch, report);

  constexpr int empty_pairs = 21;
  std::vector<Duration> empty;
  while (std::ssize(empty) < empty_pairs) {
    const auto reading = report.gated ? stopwatch.gated(0) : stopwatch.ungated(0);
    if (!reading) throw Error{Cause::gate_timeout, "two timed records blocked behind a gate"};
    empty.push_back(*reading);
  }
  report.empty_pair = quantile(empty, 0.5);
  report.median = std::max(quantile(readings, 0.5) - report.empty_pair, {}) / report.batch;
  report.spread = (quantile(readings, 0.75) - quantile(readings, 0.25)) / report.batch;
  report.notes = notes_on(report, stopwatch.quickest_call(), device);
  return report;
}

}  // namespace streamgauge
