#pragma once

#include <unistd.h>

#include <chrono>
#include <cstddef>

#include "checker/rule.h"

namespace streamgauge::check {

// Shows on standard error which rule is running. On a terminal, it rewrites one line. With
// `in_logs`, it otherwise prints a line every few seconds.
class Progress {
 public:
  Progress(std::size_t total, bool in_logs) : total_{total}, in_logs_{in_logs} {}

  void show(const Rule& rule);
  // Call this before printing anything else.
  void erase() const;

 private:
  std::size_t total_;
  bool in_logs_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::size_t started_ = 0;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace streamgauge::check
