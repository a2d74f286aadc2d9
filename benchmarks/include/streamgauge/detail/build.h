#pragma once

namespace streamgauge::bench {

// Describes the project that builds the program, which may be a user's project.
// The CMake package generates the definition.
struct Build {
  const char* version;  // The version of streamgauge.
  const char* commit;
  const char* dirty;
  const char* compiler;
  const char* type;
  const char* benchmark_version;
  const char* plugin_folder;  // Empty if the bundled plugins are installed with the program.
};

extern const Build build;

}  // namespace streamgauge::bench
