// Code that the main functions of the harness and the checker share.
#pragma once

#include <streamgauge/device.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace streamgauge::bench {

constexpr int exit_success = 0;
constexpr int exit_failure = 1;  // A rule failed.
constexpr int exit_error = 2;    // The program could not do its work.

// Returns the name with which the program was started, without its folder.
const char* program_name();

// Runs `body` and returns its exit status. If it throws, or standard output cannot be written,
// prints a one-line error and returns exit_error.
int run_program(const std::function<int()>& body);

// Loads the plugins. If `device` is empty, sets it to the first plugin's device and makes that
// device current, because a user who loads a plugin wants to use it.
void load_plugins(const std::vector<std::string>& files, std::string& device);

// Makes the named device current, and never falls back to another one. If the name is empty, uses a
// GPU if there is one. Otherwise it uses the host back end and says so on standard error.
Device use_device(const std::string& name);

// Throws std::invalid_argument unless the name is safe in requests, tables and result files.
void require_valid_name(const std::string& noun, const std::string& name);

// Returns a predicate that searches a name for the regular expression. Throws if the expression is
// invalid.
std::function<bool(const std::string&)> name_filter(const std::string& pattern);

// Returns the items whose names match the pattern. Throws if there are none.
template <class Item>
std::vector<Item> select(const std::vector<Item>& items, std::string Item::* name,
                         const std::string& pattern, const std::string& noun) {
  if (items.empty()) {
    throw std::invalid_argument{
        "this program has no " + noun +
        "s; add their source files to the "
        "program itself or to an OBJECT library, because the linker drops them from a static one"};
  }
  std::vector<Item> selected;
  std::ranges::copy_if(items, std::back_inserter(selected), name_filter(pattern), name);
  if (selected.empty()) {
    throw std::invalid_argument{"no " + noun + " matches '" + pattern +
                                "'; use --list to see all " + noun + "s"};
  }
  return selected;
}

}  // namespace streamgauge::bench
