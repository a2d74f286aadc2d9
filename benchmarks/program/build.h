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

// Defined in a file that cmake/commit.cmake writes.
extern const Build build;

}  // namespace streamgauge::bench
