#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

namespace streamgauge::check {

// Deletes elements while `still_fails` returns true, until no single element can be deleted.
template <class Element, class Predicate>
std::vector<Element> shrink(std::vector<Element> input, Predicate still_fails) {
  for (auto span = std::ssize(input) / 2; span > 0;) {
    const auto before = input.size();
    for (std::ptrdiff_t first = 0; first < std::ssize(input);) {
      auto shorter = input;
      shorter.erase(shorter.begin() + first,
                    shorter.begin() + std::min(first + span, std::ssize(shorter)));
      if (still_fails(shorter)) {
        input = std::move(shorter);
      } else {
        first += span;
      }
    }
    if (span > 1 || input.size() == before) span /= 2;
  }
  return input;
}

}  // namespace streamgauge::check
