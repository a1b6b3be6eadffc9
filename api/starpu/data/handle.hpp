// What the rest of the front end needs of handles.

#pragma once

#include <starpu_data_interfaces.h>

#include <source_location>
#include <vector>

#include "flow/task_flow.hpp"

namespace orrery::starpu {

/// Call it just before submitting anything that uses the handle, from any thread.
/// It submits what must come first: changes of partition, the initialisation, the load
/// from a home on disk. `sequential` is the caller's own flag; the handle's is applied here. A collective
/// call sees to the copies on other ranks itself.
detail::Access prepare_access(starpu_data_handle_t handle, starpu_data_access_mode mode, bool sequential,
                              std::source_location site, bool is_collective = false);
/// Whether the handle has a write-through mask. If so, call `after_write` once a writer has been submitted.
bool writes_through(starpu_data_handle_t handle);
void after_write(starpu_data_handle_t handle, std::source_location site);

/// The interface that describes an operand to a kernel on that memory node.
void* interface_for(detail::Binding operand, unsigned node);
/// Call it when a task's kernel has returned on that accelerator. What the kernel changed in the interfaces
/// of the data that it writes then holds on every node.
void adopt_changes_of_kernel(std::span<const core::Operand> operands, unsigned node);
/// The handle behind an operand. Scratch data and the accumulators of a reduction have their own.
starpu_data_handle_t handle_of(detail::Binding operand);
starpu_data_handle_t handle_of(const core::Datum& datum);

/// The other handles that may share elements with it: its parts, its wholes, and the parts of their other
/// plans.
std::vector<starpu_data_handle_t> overlapping(starpu_data_handle_t handle);

core::Datum& datum_of(starpu_data_handle_t handle);
/// Whether the interface is one of the library's own, whose packed form holds all of the data.
bool is_built_in(starpu_data_handle_t handle);
/// Whether it will have contents once the tasks submitted so far have run.
bool is_initialised(starpu_data_handle_t handle);

struct ReductionMethods {
  starpu_codelet* combine = nullptr;
  void* combine_argument = nullptr;
  starpu_codelet* initialise = nullptr;
  void* initialise_argument = nullptr;
};
const ReductionMethods& reduction_methods_of(starpu_data_handle_t handle);

/// The contents are an outdated copy of another rank's. Returns whether the caller may discard them, which it
/// may if their memory is the runtime's, and the handle neither is nor has a part.
bool give_up_contents(starpu_data_handle_t handle);
/// Whether such a copy has had to stay, and nothing has written the handle since.
bool has_outdated_copy(starpu_data_handle_t handle);

/// Whether the C++ API has made the data, and the program has shared it with this one.
bool is_guest(starpu_data_handle_t handle);
/// Does for a use through the C++ API what `prepare_access` does for a task, if it is a use on this rank.
void prepare_shared_use(starpu_data_handle_t handle, detail::Mode mode, std::source_location site);
/// What StarPU-MPI keeps with a handle is also this.
class SharedRegistration {
 public:
  /// The C++ API uses the handle, and so must know its owner from now on. Throws UsageError.
  virtual void share() = 0;
  /// The distributed side of `api::ForeignData`, for collective calls only.
  virtual void before_use(core::Mode mode, mpi::Rank user, std::source_location site) = 0;
  virtual void after_write() = 0;

 protected:
  ~SharedRegistration() = default;
};

/// Call it at the end of `starpu_init`.
void start_data();
/// Call it at shutdown, after all tasks: it unregisters what the
/// program has not, and leaves the program's memory alone.
void stop_data();

}  // namespace orrery::starpu
