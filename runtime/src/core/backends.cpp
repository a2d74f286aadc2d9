#include "backends.h"

#include <streamgauge/backend/adapter.h>
#include <streamgauge/error.h>
#include <streamgauge/host/hooks.h>
#include <streamgauge/immediate/hooks.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "../plugin/backend.h"
#include "../plugin/bundled.h"

namespace streamgauge {
namespace {

struct Entry {
  std::string name;
  std::function<Backend&()> find;
  const Backend* plugin = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::vector<Entry> entries{{"cuda", cuda::backend},
                             {"host", backend_of<host::Hooks>},
                             {"immediate", backend_of<immediate::Hooks>}};
};

Registry& registry() {
  static auto* const instance = new Registry;  // never destroyed: other statics may still use it
  return *instance;
}

std::vector<Entry> entries() {
  const std::scoped_lock lock{registry().mutex};
  return registry().entries;
}

// Returns false if another back end has the same name.
bool register_plugin(Backend& backend) {
  auto& [mutex, known] = registry();
  const std::scoped_lock lock{mutex};
  const auto entry = std::ranges::find(known, backend.name(), &Entry::name);
  if (entry != known.end()) return entry->plugin == &backend;
  known.push_back({std::string{backend.name()}, [&]() -> Backend& { return backend; }, &backend});
  return true;
}

Backend& load_bundled(std::string_view name, const std::string& path) {
  Backend& backend = plugin::load(path);
  if (backend.name() != name) {
    throw Error{Cause::unavailable, "the plugin '" + path + "' is named '" +
                                        std::string{backend.name()} +
                                        "'; rename the file to match"};
  }
  load_plugin(path);
  return backend;
}

}  // namespace

void register_backend(std::string name, std::function<Backend&()> find) {
  auto& [mutex, known] = registry();
  const std::scoped_lock lock{mutex};
  if (std::ranges::find(known, name, &Entry::name) != known.end()) {
    throw Error{Cause::misuse, "a back end named '" + name + "' is already registered"};
  }
  known.push_back({std::move(name), std::move(find)});
}

std::string load_plugin(const std::string& path) {
  Backend& backend = plugin::load(path);
  std::string name{backend.name()};
  if (!register_plugin(backend)) {
    throw Error{Cause::misuse, "cannot load the plugin '" + path +
                                   "': another back end is named '" + name +
                                   "'; give the plugin a unique name"};
  }
  return name;
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (auto& entry : entries()) names.push_back(std::move(entry.name));
  for (const auto& [name, path] : plugin::bundled()) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

Backend& find_backend(std::string_view name) {
  for (const auto& entry : entries()) {
    if (entry.name == name) return entry.find();
  }
  for (const auto& [bundled, path] : plugin::bundled()) {
    if (bundled == name) return load_bundled(name, path);
  }
  std::string known;
  for (const auto& other : backend_names()) known += (known.empty() ? "" : ", ") + other;
  throw Error{Cause::bad_device,
              "no back end is named '" + std::string{name} + "'; choose one of " + known};
}

std::uint64_t next_serial() noexcept {
  static std::atomic<std::uint64_t> last{0};
  return ++last;
}

void throw_different_backends(Device a, Device b) {
  throw Error{Cause::wrong_device, a.name() + " and " + b.name() +
                                       " belong to different back ends, whose streams and events "
                                       "cannot be mixed; synchronize on the host instead"};
}

}  // namespace streamgauge
