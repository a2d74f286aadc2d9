#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/error.h>
#include <streamgauge/stream.h>

#include <string>

namespace streamgauge {

int checked_index(std::string_view backend, std::int64_t index, int count) {
  if (index >= 0 && index < count) return static_cast<int>(index);
  const std::string prefix = std::string{backend} + ':';
  const std::string last = prefix + std::to_string(count - 1);
  throw Error{Cause::bad_device, "there is no device " + prefix + std::to_string(index) + "; use " +
                                     (count == 1 ? last : prefix + "0 to " + last)};
}

void Stream::throw_empty_task() {
  throw Error{Cause::misuse, "cannot enqueue a Task that holds no function"};
}

void throw_foreign_record(int event_device, int stream_device, int native_code) {
  throw Error{Cause::wrong_device,
              "cannot record an event of device " + std::to_string(event_device) +
                  " on a stream of device " + std::to_string(stream_device) +
                  "; create the event on the stream's device",
              native_code};
}

void diagnose_elapsed(EventFacts start, EventFacts stop, int native_code) {
  const auto require = [&](bool of_start, bool of_stop, Cause cause, const char* fault) {
    if (of_start && of_stop) return;
    const std::string which = of_start ? "stop" : "start";
    throw Error{cause, "no elapsed time: the " + which + " event " + fault, native_code};
  };
  require(true, start.device == stop.device, Cause::wrong_device,
          "belongs to a different device than the start event, and each device has its own clock");
  require(start.timing == Timing::on, stop.timing == Timing::on, Cause::not_timed,
          "is untimed; create it with Timing::on");
  require(start.recorded, stop.recorded, Cause::not_recorded,
          "was never recorded; record it on a stream first");
  require(start.complete, stop.complete, Cause::not_ready,
          "is still pending; synchronize it first");
}

}  // namespace streamgauge
