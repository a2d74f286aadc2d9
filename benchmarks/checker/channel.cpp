// On the wire, a message is its kind, its status as a digit, its text and a null byte.
#include "checker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>
#include <system_error>

namespace streamgauge::check {

Channel::~Channel() { close(descriptor_); }

void Channel::send(const Message& message) {
  std::string bytes{static_cast<char>(message.kind),
                    static_cast<char>('0' + static_cast<int>(message.status))};
  bytes += message.text;
  std::erase(bytes, '\0');
  bytes += '\0';

  const std::scoped_lock lock{mutex_};
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto written = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno != EINTR) {
      throw std::system_error{errno, std::generic_category(), "cannot reach the other process"};
    }
  }
}

Message Channel::receive(std::chrono::nanoseconds limit) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  while (received_.find('\0') == std::string::npos) {
    pollfd readable{descriptor_, POLLIN, 0};
    const int ready = poll(&readable, 1, static_cast<int>(milliseconds));
    if (ready == 0) return {Message::Kind::timeout};
    std::array<char, 4096> buffer{};
    const auto count = ready > 0 ? read(descriptor_, buffer.data(), buffer.size()) : -1;
    if (count > 0) {
      received_.append(buffer.data(), count);
    } else if (count == 0 || errno != EINTR) {
      return {Message::Kind::end};
    }
  }
  const auto length = received_.find('\0');
  Message message{static_cast<Message::Kind>(received_[0]), received_.substr(2, length - 2),
                  static_cast<Status>(received_[1] - '0')};
  received_.erase(0, length + 1);
  return message;
}

}  // namespace streamgauge::check
