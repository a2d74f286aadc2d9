// What the command lines of streamgauge-bench and streamgauge-check share.
#pragma once

#include <streamgauge/device.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace streamgauge::bench {

constexpr int exit_fine = 0;
constexpr int exit_finding = 1;
constexpr int exit_trouble = 2;

// Runs `body`, and turns an exception or a failure to write the output into a line and
// exit_trouble.
int run_program(const char* name, const std::function<int()>& body);

// Loads the plugins. If no device is named, the first one's is, and becomes current: whoever gives
// a plugin does not mean to measure something else.
void load_plugins(const std::vector<std::string>& files, std::string& device);

// Makes the named device current. For an empty name that is the best one, with a notice on standard
// error if it is not a GPU. A named device is never replaced by another.
Device use_device(const std::string& name);

// Whether a regular expression is found in a name. Throws if it is not a valid one.
std::function<bool(const std::string&)> name_filter(const std::string& pattern);

// The items whose names pass the filter. Throws if there are none.
template <class Item>
std::vector<Item> select(const std::vector<Item>& items, std::string Item::* name,
                         const std::string& pattern, const std::string& noun) {
  std::vector<Item> selected;
  std::ranges::copy_if(items, std::back_inserter(selected), name_filter(pattern), name);
  if (selected.empty()) {
    throw std::invalid_argument{"no " + noun + " matches '" + pattern + "'; --list shows them all"};
  }
  return selected;
}

}  // namespace streamgauge::bench
