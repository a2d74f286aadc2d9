#include "harness/axis.h"

#include <array>
#include <cstddef>
#include <utility>

namespace streamgauge::bench {

AxisValue::AxisValue(std::int64_t integer)
    : label{std::to_string(integer)}, text{label}, number{integer} {}

AxisValue::AxisValue(std::chrono::nanoseconds duration)
    : number{duration.count()}, unit{"ns"}, payload{duration} {
  // Use the largest unit in which the duration is a whole number.
  constexpr std::array units{"ns", "us", "ms", "s"};
  std::int64_t count = duration.count();
  std::size_t index = 0;
  for (; index + 1 < units.size() && count % 1000 == 0; ++index) count /= 1000;
  label = std::to_string(count) + units[index];
  text = std::to_string(count) + ' ' + units[index];
}

AxisValue::AxisValue(std::string name, std::string phrase, std::any object)
    : label{std::move(name)}, text{std::move(phrase)}, payload{std::move(object)} {}

}  // namespace streamgauge::bench
