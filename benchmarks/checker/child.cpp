#include "checker/child.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <thread>

namespace streamgauge::check {
namespace {

using namespace std::chrono_literals;

// This polls, because a process that is stuck in a driver may not exit even when it is killed.
std::optional<int> wait_for(pid_t pid, std::chrono::nanoseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (int status = 0;; std::this_thread::sleep_for(1ms)) {
    if (waitpid(pid, &status, WNOHANG) != 0) return status;
    if (std::chrono::steady_clock::now() > deadline) return std::nullopt;
  }
}

}  // namespace

Child::Child(const std::function<int(int)>& body) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot create a socket"};
  }
  channel_.emplace(ends[0]);
  std::fflush(nullptr);  // Otherwise both processes would write the buffered output.
  const pid_t parent = getpid();
  pid_ = fork();
  const int failure = errno;
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    close(ends[0]);
    // An exception must not unwind into the parent's code.
    std::exit([&]() noexcept { return body(ends[1]); }());
  }
  close(ends[1]);
  if (pid_ < 0) throw std::system_error{failure, std::generic_category(), "cannot start a process"};
}

Child::~Child() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  wait_for(pid_, 10s);
}

std::optional<std::string> Child::finish(std::chrono::nanoseconds limit) {
  const auto status = wait_for(pid_, limit);
  if (!status) return "did not exit";
  pid_ = 0;
  if (WIFSIGNALED(*status)) return fmt::format("crashed ({})", strsignal(WTERMSIG(*status)));
  if (WEXITSTATUS(*status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(*status));
  return std::nullopt;
}

}  // namespace streamgauge::check
