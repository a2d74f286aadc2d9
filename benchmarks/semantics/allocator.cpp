// Rules about when the caching allocator may reuse memory.
#include <string>

#include "semantics/filled.h"
#include "semantics/heap.h"

namespace streamgauge::check {
namespace {

constexpr auto ours = Subject::runtime;
constexpr std::size_t mebibyte = 1 << 20;

void expect_bytes(const char* what, std::size_t actual, std::size_t expected) {
  Trial::expect(actual == expected, std::to_string(expected) + " bytes are " + what,
                std::to_string(actual) + " are");
}

STREAMGAUGE_RULE(
    "cache.same-stream",
    "A freed block is reused immediately on its own stream, even if that stream is busy.",
    .subject = ours) {
  const auto a = t.stream();
  Heap heap{t, {a}};
  const Gate gate{a};
  Block p = heap.allocate(a);
  p.fill(a, 1);
  p.free();
  heap.allocate(a).expect_reuses(p);
}

STREAMGAUGE_RULE("cache.per-stream", "A freed block is never reused on another stream.",
                 .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a, b}};
  Block p = heap.allocate(a);
  p.free();
  heap.allocate(b).expect_avoids(p);
}

STREAMGAUGE_RULE("cache.record-stream",
                 "After record_stream, a block is not reused until the work that the stream had at "
                 "the time of the free is complete.",
                 .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a}};
  Block p = heap.allocate(a);
  p.record_stream(b);
  const Gate gate{b};
  p.free();
  heap.allocate(a).expect_avoids(p);
}

STREAMGAUGE_RULE("cache.later-work",
                 "Work that is submitted after a free does not delay the block's reuse.",
                 .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a}};
  Block p = heap.allocate(a);
  p.record_stream(b);
  p.free();
  const Gate gate{b};
  gate.await_entry();
  heap.allocate(a).expect_reuses(p);
}

STREAMGAUGE_RULE("cache.own-stream",
                 "Calling record_stream with a block's own stream does not delay its reuse.",
                 .subject = ours) {
  const auto a = t.stream();
  Heap heap{t, {a}};
  const Gate gate{a};
  Block p = heap.allocate(a);
  p.record_stream(a);
  p.free();
  heap.allocate(a).expect_reuses(p);
}

STREAMGAUGE_RULE("cache.reclaim", "The next allocation reclaims a block whose events are complete.",
                 .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a}};
  Block p = heap.allocate(a);
  p.fill(b, 1);
  p.record_stream(b);
  p.free();
  b.synchronize();
  expect_bytes("pending", heap.raw().stats().pending_bytes, Heap::block_bytes);
  heap.allocate(a).expect_reuses(p);
  expect_bytes("pending", heap.raw().stats().pending_bytes, 0);
}

STREAMGAUGE_RULE("cache.slow-stream",
                 "A block that waits for a slow stream does not delay other blocks.",
                 .subject = ours) {
  const auto [a, b, c] = t.streams<3>();
  Heap heap{t, {a}};
  Block p = heap.allocate(a);
  Block q = heap.allocate(a);
  p.record_stream(b);
  q.record_stream(c);
  const Gate gate{b};
  p.free();
  q.free();
  t.expect_overtakes(c);
  heap.allocate(a).expect_reuses(q);
}

STREAMGAUGE_RULE("cache.canary",
                 "A freed block stays intact for two delayed streams that read it, while its own "
                 "stream overwrites each new allocation.",
                 .subject = ours) {
  const auto [a, b, c] = t.streams<3>();
  t.need(Capability::memory);
  const Buffer read_by_b{t.device(), Heap::block_bytes, Memory::host};
  const Buffer read_by_c{t.device(), Heap::block_bytes, Memory::host};
  Heap heap{t, {a}};
  const auto overwrite = [&](std::uint8_t value) {
    heap.allocate(a).fill(a, value);
    t.expect_overtakes(a);
  };
  Block canary = heap.allocate(a);
  canary.fill(a, 1);
  a.synchronize();
  Gate gate_b{b};
  Gate gate_c{c};
  canary.copy_to(read_by_b, b);
  canary.copy_to(read_by_c, c);
  canary.record_stream(b);
  canary.record_stream(c);
  canary.free();
  overwrite(2);
  gate_b.open();
  t.expect_overtakes(b);
  overwrite(3);
  gate_c.open();
  c.synchronize();
  expect_filled(read_by_b, 1);
  expect_filled(read_by_c, 1);
}

STREAMGAUGE_RULE("cache.empty",
                 "Emptying the cache waits for the work that uses a freed block, even if its "
                 "stream was destroyed.",
                 .subject = ours) {
  auto a = t.stream();
  Heap heap{t, {a}};
  Gate gate{a};
  heap.allocate(a).fill(a, 1);
  a.mark(1);
  a.destroy();
  t.expect_blocks(gate, {1}, [&] { heap.empty_cache(); });
  expect_bytes("reserved", heap.raw().stats().reserved_bytes, 0);
}

STREAMGAUGE_RULE("cache.empty-keeps", "Emptying the cache keeps a segment that is partly in use.",
                 .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a, b}};
  const Block p = heap.allocate(a);
  heap.empty_cache();
  expect_bytes("reserved", heap.raw().stats().reserved_bytes, 2 * mebibyte);
}

STREAMGAUGE_RULE(
    "cache.retry",
    "When memory runs out, an allocation waits for pending frees and releases the cache.",
    .subject = ours) {
  const auto [a, b] = t.streams<2>();
  Heap heap{t, {a}};
  heap.raw().set_limit(2 * mebibyte);
  Block p = heap.allocate(a);
  Gate gate{b};
  b.mark(1);
  p.record_stream(b);
  p.free();
  t.expect_blocks(gate, {1}, [&] { heap.allocate(b, 2 * mebibyte); });
}

STREAMGAUGE_RULE(
    "cache.out-of-memory",
    "If the retry also fails, the error states the sizes, and other blocks are unaffected.",
    .subject = ours) {
  const auto a = t.stream();
  Heap heap{t, {a}};
  heap.raw().set_limit(2 * mebibyte);
  const Block p = heap.allocate(a);
  const std::string message =
      t.expect_error(Cause::out_of_memory, [&] { heap.allocate(a, 3'000'000); }).what();
  for (const std::string size : {"3000000", "65536", "2097152"}) {
    t.expect(message.find(size) != std::string::npos, "the error says " + size, message);
  }
  heap.allocate(a).expect_avoids(p);
}

STREAMGAUGE_RULE("cache.double-free",
                 "Freeing a block twice is an error and does not affect the block's new owner.",
                 .subject = ours) {
  const auto a = t.stream();
  Heap heap{t, {a}};
  Block p = heap.allocate(a);
  p.free();
  const Block q = heap.allocate(a);
  q.expect_reuses(p);
  t.expect_error(Cause::misuse, [&] { p.free(); });
  t.expect_error(Cause::misuse, [&] { p.record_stream(a); });
  heap.allocate(a).expect_avoids(q);
}

}  // namespace
}  // namespace streamgauge::check
