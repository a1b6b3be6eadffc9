// The buffers of a task that is being built.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "descriptors/codelet.hpp"
#include "runtime/base.hpp"

using namespace orrery::starpu;

namespace {

template <class T>
void grow(T*& dynamic, const T* fixed, int used, int capacity) {
  auto* larger = allocate_zeroed<T>(capacity);
  std::copy_n(dynamic != nullptr ? dynamic : fixed, used, larger);
  std::free(static_cast<void*>(std::exchange(dynamic, larger)));
}

/// Gives a codelet with no mode there the call's, and refuses one that differs.
void agree_on_mode(starpu_codelet& codelet, starpu_task& task, int buffer, starpu_data_access_mode mode) {
  if (buffer >= codelet.nbuffers)
    fail(fmt::format("task '{}' is given more than its codelet's {} buffers", name_of(task),
                     codelet.nbuffers));
  if (buffer >= STARPU_NMAXBUFS && codelet.dyn_modes == nullptr) return;
  starpu_data_access_mode& own = STARPU_CODELET_GET_MODE(&codelet, buffer);
  constexpr unsigned essence = STARPU_RW | STARPU_SCRATCH | STARPU_REDUX;
  if (own == no_mode) {
    own = mode;
  } else if ((own & essence) != (mode & essence) && (mode & STARPU_MPI_REDUX) == 0) {
    fail(fmt::format("task '{}' is given buffer {} in another mode than its codelet's", name_of(task),
                     buffer));
  }
}

/// An operand with `STARPU_NONE` is skipped, unless the codelet has a buffer with that mode for it.
bool takes_no_place(const starpu_codelet* codelet, int buffer, starpu_data_access_mode mode) {
  if ((mode & STARPU_NONE) == 0) return false;
  const bool has_mode = codelet != nullptr && buffer < codelet->nbuffers &&
                        (buffer < STARPU_NMAXBUFS || codelet->dyn_modes != nullptr);
  return !has_mode || (STARPU_CODELET_GET_MODE(codelet, buffer) & STARPU_NONE) == 0;
}

}  // namespace

void starpu_task_insert_data_make_room(starpu_codelet* /*cl*/, starpu_task* task, int* allocated_buffers,
                                       int current_buffer, int room) {
  if (current_buffer + room <= std::max(*allocated_buffers, STARPU_NMAXBUFS)) return;
  *allocated_buffers = 2 * (current_buffer + room);
  grow(task->dyn_handles, task->handles, current_buffer, *allocated_buffers);
  grow(task->dyn_modes, task->modes, current_buffer, *allocated_buffers);
}

void starpu_task_insert_data_process_arg(starpu_codelet* cl, starpu_task* task, int* allocated_buffers,
                                         int* current_buffer, int arg_type, starpu_data_handle_t handle) {
  const auto mode = static_cast<starpu_data_access_mode>(arg_type);
  if (takes_no_place(cl, *current_buffer, mode)) return;
  starpu_task_insert_data_make_room(cl, task, allocated_buffers, *current_buffer, 1);
  if (cl != nullptr && cl->nbuffers != STARPU_VARIABLE_NBUFFERS)
    agree_on_mode(*cl, *task, *current_buffer, mode);
  ORRERY_STARPU_ARRAY(task, handles)[*current_buffer] = handle;
  ORRERY_STARPU_ARRAY(task, modes)[*current_buffer] = mode;
  ++*current_buffer;
}

void starpu_task_insert_data_process_array_arg(starpu_codelet* cl, starpu_task* task, int* allocated_buffers,
                                               int* current_buffer, int nb_handles,
                                               starpu_data_handle_t* handles) {
  if (cl == nullptr || cl->nbuffers < *current_buffer + nb_handles)
    fail("STARPU_DATA_ARRAY needs a codelet that has a mode for each handle");
  for (int i = 0; i < nb_handles; ++i) {
    starpu_task_insert_data_process_arg(cl, task, allocated_buffers, current_buffer,
                                        STARPU_CODELET_GET_MODE(cl, *current_buffer), handles[i]);
  }
}

void starpu_task_insert_data_process_mode_array_arg(starpu_codelet* cl, starpu_task* task,
                                                    int* allocated_buffers, int* current_buffer,
                                                    int nb_descrs, starpu_data_descr* descrs) {
  for (int i = 0; i < nb_descrs; ++i)
    starpu_task_insert_data_process_arg(cl, task, allocated_buffers, current_buffer, descrs[i].mode,
                                        descrs[i].handle);
}
