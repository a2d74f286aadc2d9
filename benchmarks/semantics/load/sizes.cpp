// A rule about copies and fills of all sizes, because a runtime may give some sizes their own path.
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>

#include "checker/trial.h"

namespace streamgauge::check {
namespace {

constexpr std::size_t largest = std::size_t{32} << 20;
constexpr std::size_t margin = 256;  // The bytes on each side of a transfer, which must not change.
constexpr std::size_t capacity = largest + (4 * margin);
constexpr std::uint8_t margin_value = 0xfd;
constexpr std::uint8_t fill_value = 0xfe;

class Transfers {
 public:
  explicit Transfers(Trial& trial) : t{trial} {
    // The period is a prime, so that bytes that land in the wrong chunk differ from the right ones.
    constexpr std::size_t period = 251;
    for (std::size_t i = 0; i < period; ++i) pattern_.data()[i] = static_cast<std::byte>(i);
    for (std::size_t done = period; done < capacity; done *= 2) {
      std::memcpy(pattern_.data() + done, pattern_.data(), std::min(done, capacity - done));
    }
  }

  // Each step needs the result of the previous one. So a transfer that bypasses the stream's order
  // while the gate is closed leaves wrong bytes.
  void check_copies(std::size_t offset, std::size_t bytes) {
    run_on_device("a copy to the device and a copy within it", offset, bytes, [&] {
      launch(probe::Fill{first_.data(), fill_value, offset + bytes});
      launch(probe::Copy{first_.data() + offset, pattern_.data(), bytes});
      launch(probe::Copy{second_.data() + offset, first_.data() + offset, bytes});
    });
    expect_pattern(offset, bytes);
  }

  void check_fill(std::size_t offset, std::size_t bytes) {
    run_on_device("a copy and then a fill", offset, bytes, [&] {
      launch(probe::Copy{second_.data() + offset, pattern_.data(), bytes});
      launch(probe::Fill{second_.data() + offset, fill_value, bytes});
    });
    t.expect(is_filled(offset, bytes, fill_value), "every byte is filled", "some are not");
  }

  // The host's buffer supplies the margins here, and only the bytes between them are copied.
  void check_copy_to_host(std::size_t offset, std::size_t bytes) {
    std::memset(seen_.data(), margin_value, offset + bytes + margin);
    run("a copy to the device and a copy back", offset, bytes, [&] {
      launch(probe::Copy{second_.data(), pattern_.data(), bytes});
      launch(probe::Copy{seen_.data() + offset, second_.data(), bytes});
    });
    expect_pattern(offset, bytes);
  }

 private:
  void expect_pattern(std::size_t offset, std::size_t bytes) const {
    t.expect(std::memcmp(seen_.data() + offset, pattern_.data(), bytes) == 0,
             "the copied bytes arrive", "some differ");
  }

  // Runs work that writes into the second buffer, and copies the result and its margins back.
  template <class Work>
  void run_on_device(const std::string& what, std::size_t offset, std::size_t bytes, Work work) {
    const std::size_t whole = offset + bytes + margin;
    std::memset(seen_.data(), 0xff, whole);
    run(what + ", with the result copied to the host", offset, bytes, [&] {
      launch(probe::Fill{second_.data(), margin_value, whole});
      work();
      launch(probe::Copy{seen_.data(), second_.data(), whole});
    });
  }

  void launch(const probe::Work& work) const { stream_.raw().launch(work); }

  template <class Work>
  void run(const std::string& what, std::size_t offset, std::size_t bytes, Work work) {
    t.forget_steps();
    t.step(fmt::format("launch {}: {} bytes at offset {}", what, bytes, offset));
    std::optional<Gate> gate;
    if (t.has_gates()) gate.emplace(stream_);
    work();
    if (gate) gate->open();
    stream_.synchronize();
    t.expect(is_filled(0, offset, margin_value) && is_filled(offset + bytes, margin, margin_value),
             "the bytes around the destination keep their value", "some have another");
  }

  bool is_filled(std::size_t offset, std::size_t bytes, std::uint8_t value) const {
    const std::byte* const first = seen_.data() + offset;
    return *first == std::byte{value} && std::memcmp(first, first + 1, bytes - 1) == 0;
  }

  Trial& t;
  const Buffer pattern_{t.device(), capacity, Memory::host};
  const Buffer seen_{t.device(), capacity, Memory::host};
  const Buffer first_{t.device(), capacity};
  const Buffer second_{t.device(), capacity};
  const Stream stream_ = t.stream();
};

STREAMGAUGE_RULE("load.sizes",
                 "Copies and fills of 1 byte to 32 MiB, aligned or not, change exactly their own "
                 "bytes, in stream order.") {
  t.need(Capability::memory);
  Transfers transfers{t};
  for (std::size_t power = 1; power <= largest; power *= 2) {
    for (const std::size_t odd : {0, 3}) {
      transfers.check_copies(margin + odd, power + odd);
      transfers.check_fill(margin + odd, power + odd);
      transfers.check_copy_to_host(margin + odd, power + odd);
    }
  }
}

}  // namespace
}  // namespace streamgauge::check
