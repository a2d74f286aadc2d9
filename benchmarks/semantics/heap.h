// A wrapper around a new allocator, for use in rules. It logs each call with the trial.
#pragma once

#include <streamgauge/allocator.h>

#include <initializer_list>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {

struct Block {
  void record_stream(const Stream& stream) {
    t.step("call record_stream on " + name + " with " + stream.name());
    allocation.record_stream(stream.raw());
    users += (users.empty() ? "" : " and ") + stream.name();
  }
  void free() {
    t.step("free " + name + (users.empty() ? "" : ", which may record an event on " + users));
    allocation.free();
  }
  void fill(const Stream& stream, std::uint8_t value) const {
    stream.launch("a fill of " + name + " with " + std::to_string(value),
                  probe::Fill{data, value, allocation.size()});
  }
  void copy_to(const Buffer& buffer, const Stream& stream) const {
    stream.launch("a copy of " + name + " to the host",
                  probe::Copy{buffer.data(), data, allocation.size()});
  }
  void expect_reuses(const Block& freed) const {
    Trial::expect(data == freed.data, name + " reuses " + freed.name, "it is at another address");
  }
  void expect_avoids(const Block& freed) const {
    Trial::expect(data != freed.data, name + " is at another address", "it reuses " + freed.name);
  }

  const Trial& t;
  std::string name;
  Allocation allocation;
  std::byte* data = allocation.data();  // Stays set after the free.
  std::string users{};
};

class Heap {
 public:
  static constexpr std::size_t block_bytes = 1 << 16;

  // Allocates a segment for each stream in advance, because CUDA may synchronize to allocate.
  Heap(const Trial& trial, std::initializer_list<Stream> streams)
      : t{trial}, allocator_{(t.need(Capability::memory), t.device())} {
    for (const Stream& stream : streams) {
      t.step("allocate device memory for the cache of " + stream.name());
      allocator_.allocate(block_bytes, stream.raw());
    }
  }
  // A rule that fails leaves work behind that uses this memory.
  ~Heap() {
    Trial::cleanup("synchronize the device and release its memory");
    try {
      synchronize(t.device());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the trial synchronizes again
    }
  }

  // Blocks are named P, Q, R in the order of allocation.
  Block allocate(const Stream& stream, std::size_t bytes = block_bytes) {
    const std::string name{next_++};
    t.step("allocate " + name + ", " + std::to_string(bytes) + " bytes, on " + stream.name() +
           (allocator_.stats().pending_bytes > 0 ? ", which queries the events of earlier frees"
                                                 : ""));
    return {t, name, allocator_.allocate(bytes, stream.raw())};
  }
  void empty_cache() {
    t.step("empty the cache, which synchronizes the device");
    allocator_.empty_cache();
  }
  Allocator& raw() noexcept { return allocator_; }

 private:
  const Trial& t;
  Allocator allocator_;
  char next_ = 'P';
};

}  // namespace streamgauge::check
