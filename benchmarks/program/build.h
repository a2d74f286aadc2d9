#pragma once

namespace streamgauge::bench {

struct Build {
  const char* version;
  const char* commit;
  const char* dirty;
  const char* compiler;
  const char* type;
  const char* benchmark_version;
};

// This is defined in a source file that cmake/commit.cmake generates.
extern const Build build;

}  // namespace streamgauge::bench
