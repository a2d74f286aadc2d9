#pragma once

#include <map>
#include <string>

namespace streamgauge::plugin {

// Maps the name of each plugin that is installed with this program or module to its path. It loads
// nothing, and does not depend on the working directory.
const std::map<std::string, std::string>& bundled();

// Names the folder to search if no plugin is installed with this program. Call it before `bundled`,
// and before any other thread starts.
void set_fallback_folder(std::string folder);

}  // namespace streamgauge::plugin
