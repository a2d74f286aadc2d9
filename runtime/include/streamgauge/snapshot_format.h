// PyTorch's snapshot format as plain values. The pickle writer and the Python module both use it.
#pragma once

#include <streamgauge/memory_history.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace streamgauge::snapshot_format {

struct Value;
using List = std::shared_ptr<const std::vector<Value>>;  // equal stacks share one list
using Members = std::vector<std::pair<const char*, Value>>;
using Dict = std::shared_ptr<const Members>;
using Pair = std::pair<std::uint64_t, std::uint64_t>;

struct Value : std::variant<bool, std::uint64_t, std::string, Pair, List, Dict> {
  using variant::variant;

  const variant& content() const noexcept { return *this; }
};

// Returns the dictionary that torch.cuda.memory._snapshot would return. Thread-safe.
Value to_pytorch(std::span<const MemorySnapshot> snapshots);

}  // namespace streamgauge::snapshot_format
