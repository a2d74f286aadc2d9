// This file replaces the rest of this folder in a build without cuDNN.
#include <streamgauge/error.h>

#include "lstm/library.h"

namespace streamgauge::lstm {

std::optional<std::string> lacks_cudnn() {
  return "this build did not find the headers of cuDNN 9; set STREAMGAUGE_CUDNN to their folder";
}

std::unique_ptr<Library> make_cudnn_library(Device /*device*/, const Shape& /*shape*/) {
  throw Error{Cause::unsupported, lacks_cudnn().value()};
}

}  // namespace streamgauge::lstm
