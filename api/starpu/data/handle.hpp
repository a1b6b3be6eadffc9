// What the rest of the front end needs of handles.

#pragma once

#include <starpu_data_interfaces.h>

#include <optional>
#include <source_location>
#include <vector>

#include <orrery/task.hpp>

namespace orrery::core {
class Submission;
struct NodeRef;
}  // namespace orrery::core

namespace orrery::starpu {

/// Call it just before submitting any node that uses the handle, from any thread and outside any
/// `core::Submission`. It submits what must come first: changes of partition, the initialisation, the load
/// from a home on disk. `sequential` is the caller's own flag; the handle's is applied here.
detail::Access prepare_access(starpu_data_handle_t handle, starpu_data_access_mode mode, bool sequential,
                              std::source_location site);
/// Whether the handle has a write-through mask. If so, call `after_write` once a writer has been submitted.
bool writes_through(starpu_data_handle_t handle);
void after_write(starpu_data_handle_t handle, std::source_location site);

/// The interface that describes an operand to a kernel on that memory node.
void* interface_for(detail::Binding operand, unsigned node);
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

/// Discards the contents and frees their memory. Does nothing unless that memory is the runtime's, and the
/// handle neither is nor has a part.
std::optional<core::NodeRef> drop_contents(core::Submission& submission, starpu_data_handle_t handle);

/// Call it at the end of `starpu_init`.
void start_data();
/// Call it at shutdown, after all tasks: it unregisters what the
/// program has not, and leaves the program's memory alone.
void stop_data();

}  // namespace orrery::starpu
