// Defines benchmark cases. Link against streamgauge::bench_main, which provides `main`.
#pragma once

#if __cplusplus < 202002L
#error "streamgauge needs C++20; remove the setting that selects an older C++ or CUDA standard"
#endif

#include <streamgauge/detail/unique_name.h>
#include <streamgauge/streamgauge.h>

#include <any>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace streamgauge::bench {

class Case;

// An integer, a duration or a named variant. The constructors are implicit, so that the values of
// an axis can be written as a plain list.
struct AxisValue {
  // NOLINTBEGIN(misc-explicit-constructor)
  template <std::integral Integer>
  AxisValue(Integer integer) : label{std::to_string(integer)}, text{label}, number{integer} {}
  AxisValue(std::chrono::nanoseconds duration);
  template <class Rep, class Period>
  AxisValue(std::chrono::duration<Rep, Period> duration)
      : AxisValue{std::chrono::nanoseconds{duration}} {}
  // A variant whose object is its name, as a std::string.
  AxisValue(const char* name) : AxisValue{name, name, std::string{name}} {}
  // NOLINTEND(misc-explicit-constructor)
  // A variant. `object` is whatever the case needs to run it, such as a function or some options.
  AxisValue(std::string name, std::string phrase, std::any object);

  std::string label;                   // The form in a case's name, such as "20us".
  std::string text;                    // The form in a description, such as "20 us".
  std::optional<std::int64_t> number;  // A variant has no number.
  std::string unit;                    // "ns" for a duration, and otherwise empty.
  std::any payload;                    // The duration, or the variant's object.
};

// A parameter of a case.
struct Axis {
  std::string name;
  std::vector<AxisValue> values;
  // If this is "stream", a description says "1 stream" or "8 streams" instead of the bare number.
  std::string noun{};
  // This is appended to each label, as in "8streams".
  std::string suffix{};
};

// A value that a case reports in addition to its time.
struct CounterSpec {
  std::string name;
  std::string unit;
  std::string better;  // "lower", "higher", "zero" or "neither"

  bool operator==(const CounterSpec&) const = default;
};

using Counters = std::vector<CounterSpec>;

// The declaration of a case. STREAMGAUGE_CASE sets the first three fields.
struct CaseSpec {
  std::function<void(Case&)> run;
  // The form is family/case[/variant]. `{AXIS}` is replaced with the label of that axis's value.
  // An axis that the name does not mention is appended as /AXIS:LABEL.
  std::string name;
  // Describes one operation, for listings and reports. It can also contain `{AXIS}`.
  std::string description;
  // One case is generated for each combination of values, and the last axis varies fastest. In a
  // generated case, each axis has exactly one value.
  std::vector<Axis> axes{};
  // `streamgauge run` measures core cases first and in every round. The other cases take turns.
  bool core = false;
  // The case is skipped on a device that lacks one of these.
  std::vector<Capability> needs{};
  // Returns any other reason to skip the case on a device. An example is is_not_cuda.
  std::function<std::optional<std::string>(Device)> skip_if{};
  // If one of these is named cpu_ns, `sample` and `sample_calls` measure it: it is the CPU time of
  // the measuring thread per operation.
  Counters counters{};
  // If the time budget is at least this long, Case::sample_calls takes enough calls for a p99, even
  // if that exceeds the budget. For a slow case, set it to about the time that those calls need.
  double tail_seconds = 0;
  // The case is skipped unless these environment variables have these values. `streamgauge run`
  // starts separate processes for each distinct environment.
  std::map<std::string, std::string> environment{};
  // Increase this when the meaning of the case changes, so that old results are not compared.
  int revision = 1;
  // Returns the number of CPU cores that the case needs. With fewer cores the case is skipped,
  // because it would measure the operating system's scheduler.
  std::function<int(Device)> min_cores{};
  // Called on each generated case, to set the fields that depend on the values of its axes.
  std::function<void(CaseSpec&)> configure{};
  // The harness sets this to the name with `{AXIS}` in place of each number. It identifies the
  // cases that form one curve in a plot. Variants are different curves, so their labels stay in it.
  std::string name_template{};

  // Returns a generated case's value on an axis: an integer, std::chrono::nanoseconds or a
  // variant's object. Throws std::logic_error if there is no such axis, or if its value is not
  // representable as a `Value`.
  template <class Value = std::int64_t>
  Value axis(const std::string& axis_name) const {
    const AxisValue& value = value_of(axis_name);
    if (const auto* const payload = std::any_cast<Value>(&value.payload)) return *payload;
    if constexpr (std::is_integral_v<Value>) {
      const auto integer = static_cast<Value>(value.number.value_or(0));
      const bool keeps_sign = std::is_signed_v<Value> || value.number >= 0;
      if (keeps_sign && value.number == static_cast<std::int64_t>(integer)) return integer;
    }
    throw_wrong_type(axis_name);
  }

 private:
  const AxisValue& value_of(const std::string& axis_name) const;
  [[noreturn]] void throw_wrong_type(const std::string& axis_name) const;
};

// One run of a case. The case's body creates its objects and then calls one of `time`, `sample`
// and `sample_calls`, exactly once. They block for the case's time budget, and return the time of
// one operation. If the body throws, the case reports an error instead of a time. Not thread-safe.
class Case {
 public:
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;

  Device device() const noexcept { return device_; }
  const std::string& name() const noexcept { return spec_.name; }
  // Returns this case's value on an axis. See CaseSpec::axis.
  template <class Value = std::int64_t>
  Value axis(const std::string& axis_name) const {
    return spec_.axis<Value>(axis_name);
  }

  // These create streams, and name them for profilers.
  Stream stream(std::string_view role, StreamOptions options = {}) const;
  std::vector<Stream> streams(int count, std::string_view role, StreamOptions options = {}) const;
  std::vector<Event> events(int count, Timing timing = Timing::off) const;

  // Measures the device time of the work that one call of `work` queues on `stream`, as
  // streamgauge::time does. Work on other streams counts if `stream` waits for it. The time budget
  // replaces TimeOptions::samples. Notes go to standard error, and warnings also label the result.
  virtual Duration time(const Stream& stream, const std::function<void()>& work,
                        const TimeOptions& options = {}) = 0;
  // Calls `take` repeatedly, first to warm up and then until the time budget is spent. Each call
  // must perform `operations` operations and return the time of one. Reports the median.
  virtual Duration sample(int operations, const std::function<Duration()>& take) = 0;
  // Like `sample`, but for cases in which tail latency matters. `take` returns the time of each of
  // its `calls`. Reports their interquartile mean and tail_counters().
  virtual Duration sample_calls(int calls, const std::function<std::vector<Duration>()>& take) = 0;

  // Declares how much one operation processes. The case then also reports bytes_per_second or
  // items_per_second. Throws std::invalid_argument if the amount is negative.
  virtual void set_bytes(std::int64_t bytes) = 0;
  virtual void set_items(std::int64_t items) = 0;

  virtual void counter(const std::string& name, double value) = 0;
  // Call this from `take`. The counter becomes the median of the values tallied after the warm-up.
  virtual void tally(const std::string& name, double value) = 0;

 protected:
  Case(const CaseSpec& spec, Device device) : spec_{spec}, device_{device} {}
  ~Case() = default;

  const CaseSpec& spec_;

 private:
  Device device_;
};

// Fails the case if `holds` is false. `premise` completes the sentence "expected that ...".
void require(bool holds, const char* premise);

// A value for CaseSpec::skip_if.
std::optional<std::string> is_not_cuda(Device device);
// A value for CaseSpec::counters: p50_ns, p99_ns, max_ns and calls, which `sample_calls` reports. A
// run with too few calls omits p99_ns.
Counters tail_counters();

// Adds a declaration's cases to the program. Call it before `main` starts, which reports an invalid
// declaration. Returns true, so that it can initialize a static variable.
bool add_case(CaseSpec declaration);

}  // namespace streamgauge::bench

// Defines a case, whose body receives its Case as `c`. Further arguments are designated
// initializers for the fields of CaseSpec, in their order.
// NOLINTBEGIN(misc-use-anonymous-namespace): the body follows the macro
#define STREAMGAUGE_CASE(id, sentence, ...)                                 \
  static void STREAMGAUGE_UNIQUE(case_body)(::streamgauge::bench::Case&);   \
  [[maybe_unused]] static const bool STREAMGAUGE_UNIQUE(case_added) =       \
      ::streamgauge::bench::add_case({.run = STREAMGAUGE_UNIQUE(case_body), \
                                      .name = (id),                         \
                                      .description = (sentence),            \
                                      __VA_ARGS__});                        \
  static void STREAMGAUGE_UNIQUE(case_body)([[maybe_unused]] ::streamgauge::bench::Case & c)
// NOLINTEND(misc-use-anonymous-namespace)
