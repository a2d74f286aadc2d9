#pragma once

#include <streamgauge/backend/interface.h>

#include <string>

namespace streamgauge::plugin {

// Returns the back end of the plugin in that file. Loading the same library again returns the same
// back end. Throws Error (unavailable) if the file is not a valid plugin.
Backend& load(const std::string& path);

}  // namespace streamgauge::plugin
