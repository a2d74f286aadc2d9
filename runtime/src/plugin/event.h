#pragma once

#include <streamgauge/backend/diagnosis.h>
#include <streamgauge/backend/interface.h>

#include "table.h"

namespace streamgauge::plugin {

class Event final : public EventInterface {
 public:
  Event(const Table& table, Device owner, Timing timing, Waiting waiting);
  ~Event() override { table_.event_destroy(handle_); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  void record(StreamInterface& stream) override;
  bool query() override { return table_.is_done(table_.event_query(handle_), "event_query"); }
  void synchronize() override;
  Duration since(const EventInterface& start) override;

  sg_event* handle() const noexcept { return handle_; }

 private:
  [[noreturn]] void explain_elapsed(sg_status status, const Event& start) const;

  const Table& table_;
  sg_event* handle_ = nullptr;
  // These are only used to explain an error.
  Timing timing_;
  bool recorded_ = false;
};

}  // namespace streamgauge::plugin
