#include "program/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <streamgauge/detail/build.h>
#include <streamgauge/error.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstdio>
#include <exception>
#include <iostream>
#include <regex>
#include <string_view>

#include "plugin/bundled.h"

namespace streamgauge::bench {
namespace {

Device best_device() {
  try {
    return Device{"cuda"};
  } catch (const Error& error) {
    const std::string message = error.what();
    fmt::print(stderr, "Using host:0 (CPU threads, not a GPU): {}.\n",
               message.substr(0, message.find(';')));
    return Device{"host"};
  }
}

}  // namespace

const char* program_name() { return program_invocation_short_name; }

int run_program(const std::function<int()>& body) {
  // If a standard stream is closed, the next file to be opened would reuse its descriptor and
  // receive its output.
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  try {
    plugin::set_fallback_folder(build.plugin_folder);
    const int status = body();
    if (!std::cout.flush() || std::fflush(stdout) != 0) {
      throw std::runtime_error{"cannot write to standard output"};
    }
    return status;
  } catch (const std::exception& error) {
    std::cerr << program_name() << ": " << error.what() << '\n';
    return exit_error;
  }
}

void load_plugins(const std::vector<std::string>& files, std::string& device) {
  for (const auto& file : files) {
    const std::string backend = load_plugin(file);
    if (device.empty()) device = use_device(backend).name();
  }
}

Device use_device(const std::string& name) {
  const Device device = name.empty() ? best_device() : Device{name};
  set_current_device(device);
  return device;
}

void require_valid_name(const std::string& noun, const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view{"/_-.:=+,<>"}.find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool has_empty_part = ('/' + name + '/').find("//") != std::string::npos;
  if (!has_empty_part && std::ranges::all_of(name, is_allowed)) return;
  throw std::invalid_argument{fmt::format(
      "'{}' is not a valid name for a {}; use letters, digits and _-.:=+,<> without spaces, and "
      "put a slash only between two parts",
      name, noun)};
}

std::function<bool(const std::string&)> name_filter(const std::string& pattern) {
  try {
    return [expression = std::regex{pattern}](const std::string& name) {
      return std::regex_search(name, expression);
    };
  } catch (const std::regex_error& error) {
    throw std::invalid_argument{
        fmt::format("the filter '{}' is not a regular expression: {}", pattern, error.what())};
  }
}

}  // namespace streamgauge::bench
