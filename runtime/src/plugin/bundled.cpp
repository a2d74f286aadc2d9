#include "bundled.h"

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

namespace streamgauge::plugin {
namespace {

namespace fs = std::filesystem;

// Returns the path of the file that contains this code. The path in /proc/self/maps is absolute,
// whereas the one from dladdr may be relative to the working directory.
fs::path own_file() {
  const auto here = reinterpret_cast<std::uintptr_t>(&own_file);
  std::ifstream maps{"/proc/self/maps"};
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  for (std::string rest; std::getline(maps >> std::hex >> begin >> dash >> end, rest);) {
    const auto slash = rest.find('/');
    if (begin <= here && here < end && slash != std::string::npos) return rest.substr(slash);
  }
  return {};
}

fs::path& fallback_folder() {
  static auto* const folder = new fs::path;  // never destroyed, like the registry
  return *folder;
}

std::map<std::string, std::string> search() {
  std::map<std::string, std::string> found;
  const fs::path home = own_file().parent_path();
  if (home.empty()) return found;
  // The first folder is for a wheel. The next two are for a build, a bundle or an installation
  // prefix, where this code is in bin/ or lib/.
  for (const auto& folder : {home / "lib/streamgauge", home / "../lib/streamgauge",
                             home / "../" STREAMGAUGE_LIBDIR "/streamgauge", fallback_folder()}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator{folder, absent}) {
      const fs::path& file = entry.path();
      if (file.extension() == ".so") found.emplace(file.stem(), file.lexically_normal());
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

const std::map<std::string, std::string>& bundled() {
  static const auto* const found = new auto{search()};  // never destroyed, like the registry
  return *found;
}

void set_fallback_folder(std::string folder) { fallback_folder() = std::move(folder); }

}  // namespace streamgauge::plugin
