#pragma once

#include <CLI/CLI.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace streamgauge::bench {

// --device and --plugin.
inline void declare_device(CLI::App& app, std::string& device, std::vector<std::string>& plugins) {
  app.add_option("--device", device,
                 "Such as cuda:1 or host; by default the first plugin's, or else a GPU if any");
  app.add_option("--plugin", plugins, "Load a back end from this shared library; repeatable")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

// Returns false if the user only asked for help or the version, which it has then printed.
inline bool parse(CLI::App& app, int argc, char** argv) {
  // CLI11 would give `--device=` the next flag as its value. It is usually an unset variable.
  for (const auto& argument : std::vector<std::string>{argv + 1, argv + argc}) {
    if (argument.empty() ||
        (argument.starts_with("--") && argument.find('=') == argument.size() - 1)) {
      throw std::invalid_argument{"'" + argument + "' has no value; give one or leave it out"};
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
