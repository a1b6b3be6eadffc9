#include "interfaces/multiformat.hpp"

#include <algorithm>
#include <list>
#include <vector>

#include "descriptors/codelet.hpp"
#include "interfaces/array.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

using Interface = starpu_multiformat_interface;

struct Format {
  DeviceKind kind;
  void* Interface::* pointer;
  std::size_t elemsize;
  const starpu_codelet* from_cpu;
  const starpu_codelet* to_cpu;
};

Format format_on(unsigned node, const starpu_multiformat_data_interface_ops& ops) {
  if (starpu_node_get_kind(node) == STARPU_CUDA_RAM) {
    return {DeviceKind::cuda, &Interface::cuda_ptr, ops.cuda_elemsize, ops.cpu_to_cuda_cl,
            ops.cuda_to_cpu_cl};
  }
  return {DeviceKind::opencl, &Interface::opencl_ptr, ops.opencl_elemsize, ops.cpu_to_opencl_cl,
          ops.opencl_to_cpu_cl};
}

void convert(const starpu_codelet* codelet, DeviceKind kind, Interface& interface) {
  const starpu_cpu_func_t function =
      codelet != nullptr ? implementation_of(*codelet, kind, 0).function : nullptr;
  if (function == nullptr)
    fail("multiformat data lacks a conversion between the CPU's format and the device's");
  void* buffer = &interface;
  function(&buffer, nullptr);
}

/// On a worker this follows the kernels that were enqueued, and has ended on return.
void copy_bytes(void* from, unsigned from_node, void* to, unsigned to_node, std::size_t bytes) {
  starpu_interface_copy(Start::at(from).ptr, 0, from_node, Start::at(to).ptr, 0, to_node, bytes, nullptr);
}

/// One datum on the device, in both formats.
class Converted {
 public:
  explicit Converted(const Interface& replica)
      : interface{replica},
        format_{format_on(node_, *replica.ops)},
        bytes_{std::max<std::size_t>(replica.nx * format_.elemsize, 1)} {
    buffer() = Start::at(starpu_malloc_on_node(node_, bytes_)).as();
    if (buffer() == nullptr) fail("the device has no room for its format of multiformat data");
  }
  Converted(const Converted&) = delete;
  Converted& operator=(const Converted&) = delete;
  ~Converted() { starpu_free_on_node(node_, Start::at(buffer()).ptr, bytes_); }

  void before_kernel() {
    if ((modes & (STARPU_R | STARPU_REDUX)) != 0) convert(format_.from_cpu, format_.kind, interface);
  }

  void after_kernel() {
    const bool is_written = (modes & (STARPU_W | STARPU_REDUX)) != 0;
    // A reader fetches one byte, so that its kernel has ended when the buffer is freed.
    std::vector<std::byte> device_format(is_written ? bytes_ : 1);
    copy_bytes(buffer(), node_, device_format.data(), STARPU_MAIN_RAM, device_format.size());
    if (!is_written) return;

    // The conversion may leave alone what the device's format does not hold.
    std::vector<std::byte> cpu_format(interface.nx * interface.ops->cpu_elemsize);
    copy_bytes(interface.cpu_ptr, node_, cpu_format.data(), STARPU_MAIN_RAM, cpu_format.size());
    Interface on_host = interface;
    on_host.cpu_ptr = cpu_format.data();
    on_host.*format_.pointer = device_format.data();
    convert(format_.to_cpu, DeviceKind::cpu, on_host);
    copy_bytes(cpu_format.data(), STARPU_MAIN_RAM, interface.cpu_ptr, node_, cpu_format.size());
  }

  Interface interface;
  int modes = 0;

 private:
  void*& buffer() { return interface.*format_.pointer; }

  unsigned node_ = starpu_worker_get_local_memory_node();
  Format format_;
  std::size_t bytes_;
};

}  // namespace

void call_in_device_format(starpu_cpu_func_t kernel, starpu_task& task, void** buffers) {
  std::list<Converted> all;
  std::vector<void*> replaced;
  for (unsigned i = 0, count = buffer_count(task); i < count; ++i) {
    if (buffers[i] == nullptr) continue;
    const starpu_data_interface_ops* ops = starpu_data_get_interface_ops(STARPU_TASK_GET_HANDLE(&task, i));
    if (ops->is_multiformat == 0 || stays_on_host(task, i)) continue;
    if (ops->interfaceid != STARPU_MULTIFORMAT_INTERFACE_ID) {
      fail("a program's own multiformat interface can be used on CPUs only");
    }
    const auto& replica = *static_cast<const Interface*>(buffers[i]);
    const auto known =
        std::ranges::find(all, replica.cpu_ptr, [](auto& one) { return one.interface.cpu_ptr; });
    Converted& converted = known != all.end() ? *known : all.emplace_back(replica);
    converted.modes |= mode_of(task, i);
    if (replaced.empty()) replaced.assign(buffers, buffers + count);
    replaced[i] = &converted.interface;
  }
  for (Converted& converted : all) converted.before_kernel();
  kernel(replaced.empty() ? buffers : replaced.data(), task.cl_arg);
  for (Converted& converted : all) converted.after_kernel();
}

}  // namespace orrery::starpu

void starpu_multiformat_data_register(starpu_data_handle_t* handle, int home_node, void* ptr,
                                      uint32_t nobjects, starpu_multiformat_data_interface_ops* format_ops) {
  starpu_multiformat_interface interface{
      .id = STARPU_MULTIFORMAT_INTERFACE_ID, .cpu_ptr = ptr, .nx = nobjects, .ops = format_ops};
  starpu_data_register(handle, home_node, &interface, &starpu_interface_multiformat_ops);
}
