// Rules about events that two processes share.
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <string>

#include "checker/child.h"
#include "semantics/cuda/native.h"

namespace streamgauge::check {
namespace {

using Kind = Message::Kind;

constexpr unsigned shareable = cudaEventInterprocess | cudaEventDisableTiming;
constexpr std::chrono::seconds start_limit{60};

STREAMGAUGE_RULE("ipc.flags", "An interprocess event must be untimed.", .only_on = on_cuda) {
  make_event(t, shareable);
  cudaEvent_t timed = nullptr;
  t.remark(STREAMGAUGE_CALL(cudaEventCreateWithFlags(&timed, cudaEventInterprocess)).fails());
}

cudaIpcEventHandle_t export_event(const Trial& t, const OwnedEvent& event) {
  cudaIpcEventHandle_t handle{};
  STREAMGAUGE_CALL(cudaIpcGetEventHandle(&handle, event.get())).succeeds();
  return handle;
}

STREAMGAUGE_RULE("ipc.same-process", "Reports whether a process can import its own event.",
                 .only_on = on_cuda) {
  const auto event = make_event(t, shareable);
  const auto handle = export_event(t, event);
  cudaEvent_t imported = nullptr;
  const CallStatus answer = STREAMGAUGE_CALL(cudaIpcOpenEventHandle(&imported, handle));
  const OwnedEvent owner{imported};
  t.observe(answer.text());
}

// The handle is sent as text, with two letters for each byte.
std::string encode(const cudaIpcEventHandle_t& handle) {
  std::string text;
  for (const unsigned char byte : handle.reserved) {
    text += {static_cast<char>('a' + (byte / 16)), static_cast<char>('a' + (byte % 16))};
  }
  return text;
}

cudaIpcEventHandle_t decode(const std::string& text) {
  cudaIpcEventHandle_t handle{};
  for (std::size_t i = 0; i < sizeof handle.reserved; ++i) {
    handle.reserved[i] =
        static_cast<char>(((text.at(2 * i) - 'a') * 16) + text.at((2 * i) + 1) - 'a');
  }
  return handle;
}

// The second process imports the event and then answers each request with CUDA's status.
void importer(Device /*device*/) {
  Channel exporter{STDIN_FILENO};
  const auto answer = [&](cudaError_t status) { exporter.send({Kind::step, describe(status)}); };
  cudaEvent_t event = nullptr;
  answer(cudaIpcOpenEventHandle(&event, decode(exporter.receive(start_limit).text)));
  const OwnedEvent owner{event};
  for (Message request; (request = exporter.receive(start_limit)).kind == Kind::step;) {
    if (request.text == "end") return;
    answer(request.text == "query" ? cudaEventQuery(event) : cudaEventSynchronize(event));
  }
}

// Starts a new copy of this program, because CUDA cannot be used after a fork without an exec.
Child start_importer(const Trial& t) {
  const std::string device = "--device=" + t.device().name();
  const std::string filter = "--filter=^" + t.state().rule.id + '$';
  return Child{[&](int socket) -> int {
    dup2(socket, STDIN_FILENO);
    execl("/proc/self/exe", "streamgauge-check", "--peer", device.c_str(), filter.c_str(), nullptr);
    _exit(EXIT_FAILURE);
  }};
}

STREAMGAUGE_RULE("ipc.use", "Another process sees a shared event pending, and then complete.",
                 .only_on = on_cuda, .peer = importer) {
  t.need(Capability::gates);
  const auto a = t.stream();
  const auto event = make_event(t, shareable);
  const auto handle = export_event(t, event);
  Child peer = start_importer(t);
  const auto ask = [&](const std::string& request) {
    peer.channel().send({Kind::step, request});
    return peer.channel().receive(2 * settings_of(t).patience).text;
  };
  const auto expect_answer = [&](const std::string& request, cudaError_t expected) {
    t.step("in the other process: " + request);
    const auto answer = ask(request);
    t.expect(answer == describe(expected), describe(expected),
             answer.empty() ? "no answer" : answer);
  };

  t.step("in another process: import the event");
  const auto imported = ask(encode(handle));
  if (imported.empty()) t.skip("a second process could not use the GPU in time");
  t.expect(imported == describe(cudaSuccess), "the import succeeds", imported);
  Gate gate{a};
  a.mark(1);
  STREAMGAUGE_CALL(cudaEventRecord(event.get(), native(a))).succeeds();
  expect_answer("query", cudaErrorNotReady);
  gate.open();
  expect_answer("synchronize", cudaSuccess);
  t.expect_marks({1});
  // The importer must be done with the event before the exporter destroys it.
  peer.channel().send({Kind::step, "end"});
  peer.finish(settings_of(t).patience);
}

}  // namespace
}  // namespace streamgauge::check
