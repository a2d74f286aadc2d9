// Writes a snapshot as a pickle of plain values. Loading it imports no class and calls no function.
#include <streamgauge/error.h>
#include <streamgauge/snapshot_format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <random>
#include <string_view>
#include <system_error>

namespace streamgauge {
namespace {

using namespace snapshot_format;

// Writes pickle protocol 2, using only the opcodes that PyTorch's browser viewer supports.
class Pickler {
 public:
  static std::string pickle(const Value& value) {
    Pickler pickler;
    pickler.put(value);
    return std::move(pickler.out_ += stop);
  }

 private:
  static constexpr char mark = '(';
  static constexpr char stop = '.';
  static constexpr char binint = 'J';
  static constexpr char binunicode = 'X';
  static constexpr char empty_list = ']';
  static constexpr char appends = 'e';
  static constexpr char long_binget = 'j';
  static constexpr char long_binput = 'r';
  static constexpr char setitems = 'u';
  static constexpr char empty_dict = '}';
  static constexpr char tuple2 = '\x86';
  static constexpr char newtrue = '\x88';
  static constexpr char newfalse = '\x89';
  static constexpr char long1 = '\x8a';

  // NOLINTBEGIN(misc-no-recursion): the format has a fixed depth
  void put(const Value& value) {
    std::visit([this](const auto& content) { put(content); }, value.content());
  }
  void put(const Dict& dict) {
    out_ += {empty_dict, mark};
    for (const auto& [key, value] : *dict) {
      put(std::string{key});
      put(value);
    }
    out_ += setitems;
  }
  void put(const List& list) {
    const bool shared = list.use_count() > 1;
    if (const auto seen = memo_.find(list.get()); seen != memo_.end()) {
      return emit(long_binget, seen->second);
    }
    out_ += empty_list;
    if (shared) emit(long_binput, memo_.emplace(list.get(), memo_.size()).first->second);
    // Append the items one at a time. The viewer passes a whole batch as the arguments of one call,
    // and JavaScript limits their number.
    for (const Value& item : *list) {
      out_ += mark;
      put(item);
      out_ += appends;
    }
  }
  // NOLINTEND(misc-no-recursion)
  void put(bool flag) { out_ += flag ? newtrue : newfalse; }
  void put(std::uint64_t number) {
    if (number < (1U << 31U)) return emit(binint, number);
    const char length = number < (1ULL << 55U) ? 7 : 9;  // with room for a sign bit of 0
    out_ += {long1, length};
    put_little_endian(number, length);
  }
  void put(const std::string& text) {
    emit(binunicode, text.size());
    out_ += text;
  }
  void put(const Pair& pair) {
    put(pair.first);
    put(pair.second);
    out_ += tuple2;
  }

  void emit(char opcode, std::uint64_t argument) {
    out_ += opcode;
    put_little_endian(argument, 4);
  }
  void put_little_endian(std::uint64_t number, int bytes) {
    for (; bytes > 0; --bytes, number >>= 8U) out_ += static_cast<char>(number);
  }

  std::string out_{"\x80\x02"};
  std::map<const void*, std::size_t> memo_;
};

// Returns 0 or an errno.
int write_new(const std::string& path, std::string_view content) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "wxe"),
                                                             std::fclose};
  const bool written =
      file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
  return written ? 0 : errno;
}

}  // namespace

void dump_memory_snapshot(const std::string& path, std::span<const MemorySnapshot> snapshots) {
  namespace fs = std::filesystem;
  const auto write_error = [&](const std::string& why, int code) {
    return Error{Cause::native,
                 "cannot write the snapshot to '" + path + "': " + why + "; choose another path",
                 code};
  };
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);  // keeps a symbolic link intact
  if (error) throw write_error(error.message(), error.value());
  if (fs::exists(target, error) && !fs::is_regular_file(target, error)) {
    throw write_error("it is not an ordinary file", 0);
  }

  const fs::path staged =
      target.parent_path() / (".streamgauge-" + std::to_string(std::random_device{}()) + ".tmp");
  int code = write_new(staged, Pickler::pickle(to_pytorch(snapshots)));
  if (code == 0 && std::rename(staged.c_str(), target.c_str()) != 0) code = errno;
  if (code == 0) return;
  fs::remove(staged, error);
  throw write_error(std::generic_category().message(code), code);
}

}  // namespace streamgauge
