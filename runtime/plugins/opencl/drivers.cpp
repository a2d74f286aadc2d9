#include "drivers.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace opencl {
namespace {

namespace fs = std::filesystem;

std::string setting(const char* variable, const char* otherwise) {
  const char* const value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// The loader reads the name of each driver's library from an .icd file, or from a variable.
std::vector<std::string> driver_libraries() {
  std::vector<std::string> libraries;
  const auto read = [&](const fs::path& file) {
    if (std::string name; file.extension() == ".icd" && std::getline(std::ifstream{file}, name)) {
      libraries.push_back(name);
    }
  };
  const fs::path vendors = setting("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
  read(vendors);
  std::error_code not_a_folder;
  for (const auto& entry : fs::directory_iterator{vendors, not_a_folder}) read(entry);

  std::istringstream listed{setting("OCL_ICD_FILENAMES", "")};
  for (std::string name; std::getline(listed, name, ':');) libraries.push_back(name);
  return libraries;
}

std::string explain() {
  std::string failures;
  for (const auto& library : driver_libraries()) {
    if (dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr) continue;
    failures += (failures.empty() ? "" : "; ") +
                ("the OpenCL driver " + library + " is installed, but failed to load: ") +
                dlerror();
  }
  if (!failures.empty()) return failures;
  return "no OpenCL platform found; install the GPU's OpenCL driver, or PoCL for the CPU";
}

}  // namespace

const char* why_no_platform() {
  static const auto* const text = new std::string{explain()};
  return text->c_str();
}

}  // namespace opencl
