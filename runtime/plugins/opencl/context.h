#pragma once

#include <streamgauge/plugin.h>

#include <cstddef>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "api.h"
#include "device.h"
#include "stream.h"

namespace opencl {
class Context;
}

struct sg_stream : opencl::Stream {
  explicit sg_stream(opencl::Context& owner);

  opencl::Context& context;
  std::list<sg_stream>::iterator place;
};

namespace opencl {

// The OpenCL context of one device, with its kernels and streams. Thread-safe, and never destroyed.
class Context {
 public:
  // Creates the context on first use, which compiles the kernels.
  static Context& of(int index);
  explicit Context(const Device& which);

  cl_context get() const noexcept { return context_.get(); }

  sg_stream* create_stream();
  void destroy_stream(sg_stream* stream);
  void flush_streams() noexcept;
  void synchronize();

  void launch_empty(Stream& stream) const { stream.launch(empty_.get()); }
  bool has_mark_kernel() const noexcept { return mark_ != nullptr; }
  // Returns false if this device's kernels cannot write to the log while the host reads it.
  bool launch_mark(Stream& stream, sg_log* log, cl_uint value);

  void* allocate(std::size_t bytes, cl_svm_mem_flags flags) const;
  // Returns null if this device needs host functions to write marks.
  void* allocate_mailboxes(std::size_t bytes);

  // Some drivers give markers no timestamps, or take them from a different clock.
  bool markers_have_timestamps() const noexcept { return markers_have_timestamps_; }

  const Device& device;

 private:
  using Kernel = Owned<cl_kernel, clReleaseKernel>;

  void build_kernels();
  bool test_marker_timestamps();
  void release_drained_streams();

  const Owned<cl_context, clReleaseContext> context_;
  Owned<cl_program, clReleaseProgram> program_;
  Kernel empty_;
  bool markers_have_timestamps_ = false;

  std::mutex mark_mutex_;  // a kernel's arguments are shared by all threads
  Kernel mark_;
  std::vector<std::span<std::byte>> shared_regions_;

  std::mutex streams_mutex_;
  std::list<sg_stream> streams_;
  std::list<sg_stream> destroyed_;
};

}  // namespace opencl
