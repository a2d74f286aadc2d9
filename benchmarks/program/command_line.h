#pragma once

#include <CLI/CLI.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace streamgauge::bench {

// Declares --device and --plugin.
inline void declare_device(CLI::App& app, std::string& device, std::vector<std::string>& plugins) {
  app.add_option("--device", device,
                 "Device, such as cuda:1 or host. The default is the first plugin's device, "
                 "then a GPU, then host");
  app.add_option("--plugin", plugins, "Load a back end from this shared library (can be repeated)")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

// Declares --filter. If it is repeated, `filter` matches everything that one of its values matches.
inline void declare_filter(CLI::App& app, std::string& filter, const std::string& help) {
  const auto join = [&filter](const std::vector<std::string>& patterns) {
    for (const auto& pattern : patterns) filter += (filter.empty() ? "" : "|") + pattern;
  };
  app.add_option_function<std::vector<std::string>>("--filter", join, help + " (can be repeated)")
      ->type_name("RE")
      ->allow_extra_args(false);
}

// Parses the arguments. Returns false after printing the help or the version, if the user asked for
// it.
inline bool parse(CLI::App& app, int argc, char** argv) {
  // CLI11 would use the next flag as the value of `--device=`. An empty value usually comes from an
  // unset shell variable, so reject it.
  for (const auto& argument : std::vector<std::string>{argv + 1, argv + argc}) {
    if (argument.empty() ||
        (argument.starts_with("--") && argument.find('=') == argument.size() - 1)) {
      throw std::invalid_argument{"'" + argument + "' has no value; give it a value or remove it"};
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  }
  return true;
}

}  // namespace streamgauge::bench
