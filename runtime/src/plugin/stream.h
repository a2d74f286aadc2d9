#pragma once

#include <streamgauge/backend/interface.h>
#include <streamgauge/backend/task_runner.h>

#include <cstdint>
#include <memory>

#include "table.h"

namespace streamgauge::plugin {

class Stream final : public StreamInterface {
 public:
  // Takes ownership of the handle. It may also be a default stream, whose Stream is never
  // destroyed.
  Stream(const Table& table, Device owner, sg_stream* stream);
  ~Stream() override { table_.stream_destroy(handle()); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  bool query() override;
  void synchronize() override;
  void wait(const EventInterface& event) override;
  void wait(const StreamInterface& other) override;
  void enqueue(Task&& function) override;
  void launch(const probe::Work& work) override;
  int priority() override;
  std::uint64_t id() override { return serial; }

 private:
  sg_stream* handle() const noexcept { return static_cast<sg_stream*>(native_handle); }

  const Table& table_;
  const std::shared_ptr<TaskRunner> runner_;
};

}  // namespace streamgauge::plugin
