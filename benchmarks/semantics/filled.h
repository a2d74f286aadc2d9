#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {

// The buffer must be in host memory.
inline void expect_filled(const Buffer& buffer, std::uint8_t value) {
  const auto wrong = std::ranges::count_if(std::span{buffer.data(), buffer.size()},
                                           [&](std::byte b) { return b != std::byte{value}; });
  Trial::expect(wrong == 0, "every byte is " + std::to_string(value),
                std::to_string(wrong) + " are not");
}

}  // namespace streamgauge::check
