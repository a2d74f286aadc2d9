#pragma once

#include <streamgauge/error.h>
#include <streamgauge/plugin.h>

#include <string>

namespace streamgauge::plugin {

// A copy of a plugin's table at the current size. Fields that an older plugin lacks are null.
struct Table : sg_plugin {
  // Loads the library permanently. Throws Error (unavailable) if it is not a valid plugin.
  explicit Table(const std::string& path);

  // Call this directly after the failure, while the plugin can still explain it.
  Error error(sg_status status, const char* call, Cause cause = Cause::native) const;

  void check(sg_status status, const char* call) const {
    if (status != SG_OK) [[unlikely]] {
      fail(status, call);
    }
  }
  // Interprets the status of a query: returns true if done, false if pending, and throws on an
  // error.
  bool is_done(sg_status status, const char* call) const {
    if (status == SG_PENDING) return false;
    check(status, call);
    return true;
  }

  std::string file;
  const void* library = nullptr;  // identifies the library, whichever path loaded it

 private:
  void copy(const sg_plugin* given);
  [[noreturn]] void refuse(const std::string& reason) const;
  [[noreturn]] void fail(sg_status status, const char* call) const;
};

}  // namespace streamgauge::plugin
