#pragma once

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {

class Reductions : public Ranks {
 protected:
  Reductions() {
    clear_.nbuffers = 1;
    clear_.modes[0] = STARPU_W;
    combine_.nbuffers = commuting_add.nbuffers = reducing_add.nbuffers = 2;
    combine_.modes[0] = STARPU_RW;
    commuting_add.modes[0] = static_cast<starpu_data_access_mode>(STARPU_RW | STARPU_COMMUTE);
    reducing_add.modes[0] = STARPU_REDUX;
    combine_.modes[1] = commuting_add.modes[1] = reducing_add.modes[1] = STARPU_R;
  }

  starpu_data_handle_t summed(starpu_data_handle_t handle) {
    starpu_data_set_reduction_methods(handle, &combine_, &clear_);
    return handle;
  }
  /// Each rank from `first` on adds its number and one, twice. Returns the total.
  Value contribute(starpu_codelet& codelet, starpu_data_access_mode mode, starpu_data_handle_t sum,
                   int first) {
    Value total = 0;
    for (int contributor = first; contributor < ranks; ++contributor) {
      starpu_data_handle_t term = owned_by(contributor, Values(1, contributor + 1));
      for (int time = 0; time < 2; ++time, total += contributor + 1)
        starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, mode, sum, STARPU_R, term, 0);
    }
    return total;
  }

  starpu_codelet commuting_add = add;
  starpu_codelet reducing_add = add;

 private:
  starpu_codelet combine_ = add;
  starpu_codelet clear_ =
      codelet_of("clear", [](void** buffers, void*) { std::ranges::fill(values_in(buffers[0]), 0); });
};

}  // namespace orrery::testing
