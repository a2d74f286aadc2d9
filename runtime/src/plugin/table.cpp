#include "table.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string_view>

namespace streamgauge::plugin {
namespace {

// Lists the required functions that are null.
std::string missing_functions(const sg_plugin& table) {
  std::string missing;
  const auto need = [&](auto* function, const char* name) {
    if (function == nullptr) missing += (missing.empty() ? "" : ", ") + std::string{name};
  };
  need(table.stream_create, "stream_create");
  need(table.stream_destroy, "stream_destroy");
  need(table.stream_enqueue, "stream_enqueue");
  need(table.stream_query, "stream_query");
  need(table.stream_synchronize, "stream_synchronize");
  need(table.stream_wait, "stream_wait");
  need(table.event_create, "event_create");
  need(table.event_destroy, "event_destroy");
  need(table.event_record, "event_record");
  need(table.event_query, "event_query");
  need(table.event_synchronize, "event_synchronize");
  need(table.device_synchronize, "device_synchronize");
  if (table.allocate != nullptr) need(table.release, "release");
  if (table.release != nullptr) need(table.allocate, "allocate");
  if (table.stream_create_blocking != nullptr) need(table.default_stream, "default_stream");
  return missing;
}

// dlopen maps the segments that the ELF header declares. If the file is truncated, the program
// crashes when it touches the missing part.
bool is_truncated(const std::string& path, std::uint64_t size) {
  std::ifstream file{path, std::ios::binary};
  const auto read = [&](auto& part) {
    return file.read(reinterpret_cast<char*>(&part), sizeof part).good();
  };
  Elf64_Ehdr header{};
  if (!read(header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return false;  // dlopen will report the problem
  }
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  Elf64_Phdr segment{};
  for (unsigned i = 0; i < header.e_phnum && read(segment); ++i) {
    if (segment.p_offset + segment.p_filesz > size) return true;
  }
  return false;
}

// A plugin's name appears in device names, and therefore in file names.
bool is_valid_name(std::string_view name) {
  return !name.empty() && name != "all" && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string::npos;
}

}  // namespace

Table::Table(const std::string& path) : sg_plugin{}, file{path} {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    refuse(std::strerror(errno) + std::string{"; give the path of its shared library"});
  }
  if (!S_ISREG(status.st_mode)) refuse("it is not a file; give the path of its shared library");
  if (is_truncated(path, status.st_size)) refuse("the file is truncated; build or copy it again");

  // dlopen would search the library path for a name without a slash. The library is never closed,
  // even if it is rejected, because it may have started threads.
  const std::string exact = path.find('/') == std::string::npos ? "./" + path : path;
  void* const handle = dlopen(exact.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string reason = dlerror();
    if (reason.starts_with(exact + ": ")) reason.erase(0, exact.size() + 2);
    refuse(
        reason +
        "; it must be a shared library for this machine, and its dependencies must be installed");
  }
  library = handle;

  void* const entry = dlsym(handle, "streamgauge_plugin");
  if (entry == nullptr) {
    refuse(
        "it has no symbol streamgauge_plugin; define that as <streamgauge/plugin.h> declares it");
  }
  copy(reinterpret_cast<decltype(&streamgauge_plugin)>(entry)());

  if (const auto missing = missing_functions(*this); !missing.empty()) {
    refuse("its table lacks " + missing + "; <streamgauge/plugin.h> says what is required");
  }
  if (name == nullptr || !is_valid_name(name)) {
    refuse("its name is not valid; use lower-case letters, digits, - and _, and do not use 'all'");
  }
}

void Table::copy(const sg_plugin* given) {
  if (given == nullptr) refuse("streamgauge_plugin returned null; it must return the table");
  if (given->version > SG_PLUGIN_VERSION) {
    refuse("it is written for version " + std::to_string(given->version) +
           " of plugin.h, and this streamgauge knows only " + std::to_string(SG_PLUGIN_VERSION) +
           "; upgrade streamgauge, or rebuild the plugin against this version's header");
  }
  if (given->version == 0) refuse("its table has no version; set that to SG_PLUGIN_VERSION");
  if (given->size < offsetof(sg_plugin, explain) || given->size % alignof(sg_plugin) != 0) {
    refuse("its table cannot have " + std::to_string(given->size) +
           " bytes; set its size to sizeof(sg_plugin)");
  }
  std::memcpy(static_cast<sg_plugin*>(this), given,
              std::min<std::size_t>(given->size, sizeof(sg_plugin)));
}

void Table::refuse(const std::string& reason) const {
  throw Error{Cause::unavailable, "cannot load the plugin '" + file + "': " + reason};
}

Error Table::error(sg_status status, const char* call, Cause cause) const {
  const std::string subject = std::string{name} + "'s " + call;
  if (status == SG_PENDING || status == SG_DERIVE) {
    return {cause, subject + " returned " + (status == SG_PENDING ? "SG_PENDING" : "SG_DERIVE") +
                       ", which is not allowed there"};
  }
  const char* const message = explain != nullptr ? explain(status) : nullptr;
  return {cause,
          subject + " failed with error " + std::to_string(status) +
              (message != nullptr ? std::string{": "} + message : ""),
          status};
}

void Table::fail(sg_status status, const char* call) const { throw error(status, call); }

}  // namespace streamgauge::plugin
