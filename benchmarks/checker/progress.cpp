#include "checker/progress.h"

#include <fmt/format.h>

#include <cstdio>

namespace streamgauge::check {

void Progress::show(const Rule& rule) {
  const auto line = fmt::format("Checking rule {} of {}: {}", ++started_, total_, rule.id);
  const auto now = std::chrono::steady_clock::now();
  if (on_terminal_) {
    fmt::print(stderr, "{}", line);
  } else if (in_logs_ && now - last_line_ > std::chrono::seconds{5}) {
    fmt::print(stderr, "{}\n", line);
    last_line_ = now;
  }
}

void Progress::erase() const {
  if (on_terminal_) fmt::print(stderr, "\r\x1b[K");
}

}  // namespace streamgauge::check
