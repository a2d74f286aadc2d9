#include "history.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <streamgauge/error.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <utility>

namespace streamgauge {
namespace {

std::string demangled(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> name{
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : symbol;
}

Frame native_frame(void* return_address) {
  const char* const call = static_cast<char*>(return_address) - 1;
  Dl_info found{};
  if (dladdr(call, &found) == 0) return {"??", 0, "??"};
  std::string file = found.dli_fname;
  // A path may not be valid UTF-8, but strings in a pickle must be.
  std::ranges::replace_if(file, [](unsigned char byte) { return byte > 0x7f; }, '?');
  if (found.dli_sname != nullptr) return {file, 0, demangled(found.dli_sname)};
  std::array<char, 17> offset{};
  std::to_chars(offset.data(), &offset.back(), call - static_cast<char*>(found.dli_fbase), 16);
  return {file, 0, std::string{"0x"} + offset.data()};
}

}  // namespace

std::vector<Frame> Stack::frames() const {
  std::vector<Frame> frames;
  for (void* const address : return_addresses) {
    Frame frame = native_frame(address);
    // From the interpreter's loop outwards, the script's frames are more useful than native ones.
    if (script && frame.name.find("PyEval_") != std::string::npos) break;
    frames.push_back(std::move(frame));
  }
  if (script) frames.insert(frames.end(), script->begin(), script->end());
  return frames;
}

namespace caching {

void check_options(const HistoryOptions& options) {
  if (options.max_entries > 0) return;
  throw Error{Cause::misuse, "max_entries must be at least 1"};
}

void History::configure(const HistoryOptions& options) {
  using enum HistoryOptions::Enabled;
  check_options(options);
  const Context most = options.enabled == all ? Context::all : Context::state;
  native_ = options.stacks == HistoryOptions::Stacks::all;
  script_ = options.script_stack;
  context_ = options.enabled == off ? Context::none : std::min(options.context, most);
  capacity_ = options.enabled == all ? options.max_entries : 0;
  while (ring_.size() > (options.clear_history ? 0 : capacity_)) ring_.pop_front();
}

SharedStack History::capture() const {
  auto stack = std::make_shared<Stack>();
  if (native_) {
    std::array<void*, 64> addresses;
    const int depth = backtrace(addresses.data(), addresses.size());
    if (depth > 0) stack->return_addresses.assign(addresses.data() + 1, addresses.data() + depth);
  }
  if (const auto script = script_.load()) stack->script = script();
  return stack;
}

void History::append(TraceEntry entry) {
  if (context_ < Context::alloc) entry.stack = nullptr;
  if (ring_.size() == capacity_) ring_.pop_front();
  ring_.push_back(std::move(entry));
}

}  // namespace caching
}  // namespace streamgauge
