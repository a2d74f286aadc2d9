#pragma once

#include <streamgauge/memory_history.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

namespace streamgauge::caching {

using SharedStack = std::shared_ptr<const Stack>;

// Throws Error (misuse) if the options are invalid.
void check_options(const HistoryOptions& options);

// A ring buffer of an allocator's actions. Every method except `stack` needs the allocator's lock.
class History {
 public:
  using Action = TraceEntry::Action;
  using Context = HistoryOptions::Context;

  void configure(const HistoryOptions& options);

  // Returns the caller's stack if the context is at least `level`, and otherwise null. Call it
  // without the allocator's lock, because an interpreter may take its own lock or free memory here.
  SharedStack stack(Context level) const { return context_ >= level ? capture() : nullptr; }

  void note(Action action, const std::byte* address, std::size_t size, std::uint64_t stream,
            const SharedStack& stack) {
    note(action, reinterpret_cast<std::uintptr_t>(address), size, stream, stack);
  }
  void note(Action action, std::uintptr_t address, std::size_t size, std::uint64_t stream,
            const SharedStack& stack) {
    if (capacity_ == 0) return;
    append({action, address, size, stream, std::chrono::system_clock::now(), stack});
  }
  // Adds free_completed for the free that was just noted, with the same timestamp.
  void complete_at_once() {
    if (capacity_ == 0) return;
    append(ring_.back());
    ring_.back().action = Action::free_completed;
  }
  std::vector<TraceEntry> trace() const { return {ring_.begin(), ring_.end()}; }

 private:
  SharedStack capture() const;
  void append(TraceEntry entry);

  std::atomic<Context> context_{Context::none};
  std::atomic<bool> native_{false};
  std::atomic<ScriptStack (*)()> script_{nullptr};
  std::size_t capacity_ = 0;
  std::deque<TraceEntry> ring_;
};

}  // namespace streamgauge::caching
