// Replaces the rest of this folder in a build without the CUDA Toolkit.
#include <streamgauge/error.h>

#include "../core/backends.h"

namespace streamgauge::cuda {

Backend& backend() {
  throw Error{Cause::unavailable,
              "this build has no CUDA back end; put the CUDA Toolkit's nvcc on PATH and run "
              "scripts/setup again, or use --device host to measure the CPU back end"};
}

}  // namespace streamgauge::cuda
