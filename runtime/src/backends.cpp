#include "backends.h"

#include <streamgauge/backend/adapter.h>
#include <streamgauge/error.h>
#include <streamgauge/host/hooks.h>
#include <streamgauge/immediate/hooks.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace streamgauge {
namespace {

struct Entry {
  std::string name;
  std::function<Backend&()> find;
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

}  // namespace

void register_backend(std::string name, std::function<Backend&()> find) {
  auto& [mutex, known] = registry();
  const std::scoped_lock lock{mutex};
  if (std::ranges::find(known, name, &Entry::name) != known.end()) {
    throw Error{Cause::misuse, "a back end named '" + name + "' is already registered"};
  }
  known.push_back({std::move(name), std::move(find)});
}

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  for (auto& entry : entries()) names.push_back(std::move(entry.name));
  return names;
}

Backend& find_backend(std::string_view name) {
  std::string known;
  for (const auto& entry : entries()) {
    if (entry.name == name) return entry.find();
    known += (known.empty() ? "" : ", ") + entry.name;
  }
  throw Error{Cause::bad_device,
              "no back end is named '" + std::string{name} + "'; choose one of " + known};
}

void throw_different_backends(Device a, Device b) {
  throw Error{Cause::wrong_device, a.name() + " and " + b.name() +
                                       " belong to different back ends, whose streams and events "
                                       "cannot be mixed; synchronize on the host instead"};
}

}  // namespace streamgauge
