// Axes are the parameters of a case. One declaration generates a case for each combination of them.
#pragma once

#include <any>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace streamgauge::bench {

// An integer, a duration or a named variant. The constructors are implicit, so that the values of
// an axis can be written as a plain list.
struct AxisValue {
  // NOLINTBEGIN(misc-explicit-constructor)
  AxisValue(std::int64_t integer);
  AxisValue(std::chrono::nanoseconds duration);
  template <class Rep, class Period>
  AxisValue(std::chrono::duration<Rep, Period> duration)
      : AxisValue{std::chrono::nanoseconds{duration}} {}
  // NOLINTEND(misc-explicit-constructor)
  // A variant. `object` is whatever the case needs to run it, such as a function or some options.
  AxisValue(std::string name, std::string phrase, std::any object);

  std::string label;                   // The form in a case's name, such as "20us".
  std::string text;                    // The form in a description, such as "20 us".
  std::optional<std::int64_t> number;  // A variant has no number.
  std::string unit;                    // "ns" for a duration, and otherwise empty.
  std::any payload;                    // The duration, or the variant's object.
};

struct Axis {
  std::string name;
  std::vector<AxisValue> values;
  // If this is "stream", a description says "1 stream" or "8 streams" instead of the bare number.
  std::string noun{};
  // This is appended to each label, as in "8streams".
  std::string suffix{};
};

}  // namespace streamgauge::bench
