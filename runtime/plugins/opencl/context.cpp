#include "context.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <string>

sg_stream::sg_stream(opencl::Context& owner)
    : Stream{owner.get(), owner.device.id}, context{owner} {}

namespace opencl {
namespace {

constexpr const char* source = R"(
kernel void streamgauge_empty(void) {}

// The memory scope that includes the host. On a CPU the device scope is enough, because the host
// runs on the same cores.
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_scope_all_devices)
#define WITH_HOST memory_scope_all_svm_devices
#elif defined(ON_CPU) && defined(__opencl_c_atomic_scope_device)
#define WITH_HOST memory_scope_device
#endif

#if defined(WITH_HOST) && (__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_atomic_order_acq_rel))
// `log` points to the log's size, which is followed by its entries.
kernel void streamgauge_mark(global atomic_uint* log, uint value) {
  uint entry = atomic_fetch_add_explicit(log, 1u, memory_order_relaxed, WITH_HOST);
  // Release: pairs with the host's acquiring load of the entry.
  atomic_store_explicit(log + 1 + entry, value + 1, memory_order_release, WITH_HOST);
}
#endif
)";

Owned<cl_context, clReleaseContext> create_context(const Device& device) {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  return create<Owned<cl_context, clReleaseContext>>(
      "clCreateContext", clCreateContext, properties.data(), 1, &device.id, nullptr, nullptr);
}

}  // namespace

Context& Context::of(int index) {
  struct Slot {
    std::mutex mutex;
    std::atomic<Context*> context{nullptr};
  };
  static auto* const slots = new std::vector<Slot>(Device::all().size());
  auto& [mutex, context] = slots->at(index);
  if (context == nullptr) {
    const std::scoped_lock lock{mutex};
    if (context == nullptr) context = new Context{Device::all()[index]};
  }
  return *context;
}

Context::Context(const Device& which) : device{which}, context_{create_context(which)} {
  build_kernels();
  markers_have_timestamps_ = test_marker_timestamps();
}

void Context::build_kernels() {
  const char* text = source;
  program_ = create<decltype(program_)>("clCreateProgramWithSource", clCreateProgramWithSource,
                                        get(), 1, &text, nullptr);
  const auto build = [&](const char* options) {
    return clBuildProgram(program_.get(), 1, &device.id, options, nullptr, nullptr);
  };
  std::string with_atomics = device.version >= "OpenCL 3" ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
  if (device.is_cpu) with_atomics += " -DON_CPU";
  if (device.shares_atomics() && build(with_atomics.c_str()) == CL_SUCCESS) {
    mark_.reset(clCreateKernel(program_.get(), "streamgauge_mark", nullptr));  // it may be absent
  } else {
    check(build(""), "clBuildProgram");
  }
  empty_ = create<Kernel>("clCreateKernel", clCreateKernel, program_.get(), "streamgauge_empty");
}

// Checks that the timestamps of two markers enclose the end of a kernel between them.
bool Context::test_marker_timestamps() {
  sg_stream* const stream = create_stream();
  std::array<Event, 3> events{stream->mark()};
  launch_empty(*stream);
  events[1] = stream->last();
  events[2] = stream->mark();
  stream->synchronize();
  destroy_stream(stream);

  std::array<cl_ulong, 3> times{};
  for (std::size_t i = 0; i < times.size(); ++i) {
    await(events.at(i).get());
    if (!end_time(events.at(i).get(), times.at(i))) return false;
  }
  return times.front() != 0 && times.front() < times.back() && std::ranges::is_sorted(times);
}

sg_stream* Context::create_stream() {
  std::list<sg_stream> one;
  sg_stream& stream = one.emplace_back(*this);
  stream.place = one.begin();
  const std::scoped_lock lock{streams_mutex_};
  streams_.splice(streams_.end(), one);
  return &stream;
}

void Context::destroy_stream(sg_stream* stream) {
  stream->try_flush();  // its work must still run
  const std::scoped_lock lock{streams_mutex_};
  destroyed_.splice(destroyed_.end(), streams_, stream->place);
  release_drained_streams();
}

// Releases only the streams that are idle. A driver may block when it releases a busy queue, and
// `synchronize` must still be able to find that queue.
void Context::release_drained_streams() {
  UserEvent::if_all_are_set([&] {
    destroyed_.remove_if([](Stream& stream) {
      try {
        return stream.query();
      } catch (const Failure&) {
        return false;  // kept, so that `synchronize` reports it
      }
    });
  });
}

void Context::flush_streams() noexcept {
  const std::scoped_lock lock{streams_mutex_};
  for (Stream& stream : streams_) stream.try_flush();
}

void Context::synchronize() {
  std::vector<Event> ends;
  std::unique_lock lock{streams_mutex_};
  for (auto* list : {&streams_, &destroyed_}) {
    for (Stream& stream : *list) ends.push_back(stream.last());
  }
  lock.unlock();
  for (const Event& end : ends) await(end.get());
  lock.lock();
  release_drained_streams();
}

bool Context::launch_mark(Stream& stream, sg_log* log, cl_uint value) {
  const auto holds_log = [at = reinterpret_cast<std::byte*>(log)](std::span<std::byte> memory) {
    return !std::less{}(at, memory.data()) && std::less{}(at, memory.data() + memory.size());
  };
  const std::scoped_lock lock{mark_mutex_};
  if (std::ranges::none_of(shared_regions_, holds_log)) return false;
  check(clSetKernelArgSVMPointer(mark_.get(), 0, log), "clSetKernelArgSVMPointer");
  check(clSetKernelArg(mark_.get(), 1, sizeof value, &value), "clSetKernelArg");
  stream.launch(mark_.get());
  stream.try_flush();  // the host reads the log without calling the plugin
  return true;
}

void* Context::allocate(std::size_t bytes, cl_svm_mem_flags flags) const {
  void* const address =
      clSVMAlloc(get(), CL_MEM_READ_WRITE | flags, std::max<std::size_t>(bytes, 1), 0);
  check(address == nullptr ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS, "clSVMAlloc");
  return address;
}

void* Context::allocate_mailboxes(std::size_t bytes) {
  if (!mark_) return nullptr;
  void* const address = allocate(bytes, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
  const std::scoped_lock lock{mark_mutex_};
  shared_regions_.emplace_back(static_cast<std::byte*>(address), bytes);
  return address;
}

}  // namespace opencl
