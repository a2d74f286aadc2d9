// The plugin "faulty": the example plugin, with the one change that STREAMGAUGE_FAULT names.
#include <dlfcn.h>
#include <streamgauge/plugin.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "load_faults.h"

namespace {

sg_plugin original;

struct {
  sg_plugin table;
  const void* added_later = &original;
} longer;

void change_table(sg_plugin& table, std::string_view fault) {
  if (fault == "core-only") {
    // The table of an older plugin is shorter, and the runtime must not read past its end.
    table.size = offsetof(sg_plugin, explain);
    std::memset(reinterpret_cast<char*>(&table) + table.size, 0x55, sizeof table - table.size);
  }
  if (fault == "longer") table.size = sizeof longer;
  if (fault == "newer") table.version = SG_PLUGIN_VERSION + 1;
  if (fault == "no-version") table.version = 0;
  if (fault == "no-size") table.size = 0;
  if (fault == "torn-size") table.size -= 4;
  if (fault == "no-name") table.name = nullptr;
  if (fault == "path-as-name") table.name = "../up";
  if (fault == "named-host") table.name = "host";
  if (fault == "no-queries") table.stream_query = nullptr, table.event_query = nullptr;
  if (fault == "no-release") table.release = nullptr;
  if (fault == "no-driver") table.device_count = [](int*) noexcept { return ENODEV; };
  if (fault == "no-device") table.device_count = [](int* count) noexcept { return *count = 0; };
  if (fault == "gpu") {
    table.describe = [](int, sg_device_info* info) noexcept { return info->is_gpu = true, SG_OK; };
  }
}

void break_core(sg_plugin& table, std::string_view fault) {
  const auto do_nothing = [](auto...) noexcept { return SG_OK; };
  if (fault == "stream-always-done") table.stream_query = do_nothing;
  if (fault == "stream-sync-returns-early") table.stream_synchronize = do_nothing;
  if (fault == "wait-does-nothing") table.stream_wait = do_nothing;
  if (fault == "events-always-complete") table.event_query = do_nothing;
  if (fault == "event-sync-returns-early") table.event_synchronize = do_nothing;
  if (fault == "device-sync-returns-early") table.device_synchronize = do_nothing;
  if (fault == "query-fails") table.stream_query = [](sg_stream*) noexcept { return EIO; };
  if (fault == "sync-says-pending") {
    table.event_synchronize = [](sg_event*) noexcept { return SG_PENDING; };
  }
  if (fault == "records-anywhere") {
    table.event_record = [](sg_event* event, sg_stream* stream) noexcept {
      return original.event_record(event, stream), SG_OK;
    };
  }
}

void break_capability(sg_plugin& table, std::string_view fault) {
  const auto do_nothing = [](auto...) noexcept { return SG_OK; };
  if (fault == "elapsed-of-anything") table.event_elapsed = do_nothing;
  if (fault == "copy-does-nothing") table.launch_copy = do_nothing;
  if (fault == "gate-does-nothing") table.launch_gate = do_nothing;
  if (fault == "priority-forgotten") {
    table.describe = [](int, sg_device_info* info) noexcept {
      return info->greatest_priority = -2, SG_OK;
    };
    table.stream_priority = do_nothing;
  }
  if (fault == "inverted") {
    table.describe = [](int, sg_device_info* info) noexcept {
      return info->greatest_priority = 1, SG_OK;
    };
    table.stream_priority = do_nothing;
  }
  if (fault == "blocking-ignored") {
    table.stream_create_blocking = table.stream_create;
    table.default_stream = [](int device, sg_stream** stream) noexcept {
      return original.stream_create(device, 0, stream);
    };
  }
}

// These faults delay or stop the host. The plugin then makes no promise that streams overlap.
void block_the_host(sg_plugin& table, std::string_view fault) {
  const auto hang = [](auto...) noexcept { return pause(); };
  if (fault.ends_with("-blocks") || fault == "gate-hangs") table.describe = nullptr;
  if (fault == "query-blocks") table.stream_query = original.stream_synchronize;
  if (fault == "wait-blocks") {
    table.stream_wait = [](sg_stream*, sg_event* e) noexcept {
      return original.event_synchronize(e);
    };
  }
  if (fault == "gate-blocks") {
    table.stream_enqueue = [](sg_stream* stream, sg_host_function task, void* data) noexcept {
      return original.stream_enqueue(stream, task, data), original.stream_synchronize(stream);
    };
  }
  if (fault == "slow-synchronize") {
    table.stream_synchronize = [](sg_stream* stream) noexcept {
      return usleep(1000), original.stream_synchronize(stream);
    };
  }
  if (fault == "gate-hangs") table.launch_gate = hang;
  if (fault == "wait-hangs") table.stream_wait = hang;
  if (fault == "wait-crashes") table.stream_wait = [](auto...) noexcept { return raise(SIGKILL); };
  if (fault.starts_with("destroy-hangs")) {
    table.stream_destroy = [](sg_stream*) noexcept {
      static bool warmed_up = false;  // The runtime's warm-up destroys the first stream.
      if (std::exchange(warmed_up, true)) pause();
    };
  }
  if (fault == "destroy-hangs-and-done") table.stream_query = [](auto) noexcept { return SG_OK; };
}

}  // namespace

const sg_plugin* streamgauge_plugin() noexcept {
  const char* const chosen = std::getenv("STREAMGAUGE_FAULT");
  const std::string_view fault = chosen != nullptr ? chosen : "";
  if (fault == "no-table") return nullptr;
  if (fault == "crash") std::raise(SIGSEGV);

  void* const entry = dlsym(dlopen(EXAMPLE, RTLD_NOW | RTLD_LOCAL), "streamgauge_plugin");
  original = *reinterpret_cast<decltype(&streamgauge_plugin)>(entry)();
  sg_plugin& table = longer.table = original;
  table.name = "faulty";
  change_table(table, fault);
  break_core(table, fault);
  break_capability(table, fault);
  block_the_host(table, fault);
  plant_load_fault(table, fault);
  // Work that starts too early must have finished when a rule checks for it, even on a busy
  // machine. The rules that run with these two faults query no other event.
  if (fault == "wait-does-nothing" || fault == "blocking-ignored") {
    table.event_query = original.event_synchronize;
  }
  return &table;
}
