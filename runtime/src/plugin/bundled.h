#pragma once

#include <map>
#include <string>

namespace streamgauge::plugin {

// Maps the name of each plugin that is installed with this program or module to its path. It loads
// nothing, and does not depend on the working directory.
const std::map<std::string, std::string>& bundled();

}  // namespace streamgauge::plugin
