// Makes the mistake that its argument names, on three ranks.

#include <starpu_mpi.h>

#include <array>
#include <chrono>
#include <string_view>
#include <thread>

#include <orrery/starpu.hpp>

namespace {

starpu_codelet codelet_of(const char* name) {
  starpu_codelet codelet{};
  codelet.cpu_funcs[0] = [](void**, void*) {};
  codelet.nbuffers = 2;
  codelet.modes[0] = STARPU_RW;
  codelet.modes[1] = STARPU_R;
  codelet.name = name;
  return codelet;
}

starpu_codelet add = codelet_of("add");

using Memory = std::array<int, 11>;

starpu_data_handle_t vector_in(Memory& memory, unsigned length) {
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(memory.data()),
                              length, sizeof(int));
  return handle;
}

void insert(starpu_codelet& codelet, starpu_data_handle_t written, starpu_data_handle_t read) {
  starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_RW, written, STARPU_R, read, 0);
}

void acquire_poisoned_data() {
  orrery::Runtime& rt = orrery::starpu::runtime();
  const auto number = rt.create<orrery::Scalar<int>>();
  rt.submit(orrery::task("fail", [](auto) { throw std::runtime_error{"on purpose"}; }, orrery::Out{number}));
  starpu_data_acquire_cb(orrery::starpu::to_starpu(number), STARPU_R, nullptr, nullptr);
}

void shut_down_while_holding() {
  orrery::Runtime& rt = orrery::starpu::runtime();
  const auto held = rt.overwrite(rt.create<orrery::Scalar<int>>());
  starpu_mpi_shutdown();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mistake = argv[1];
  if (starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, nullptr) != 0) return 0;
  const int rank = starpu_mpi_world_rank();
  const auto makes = [&](std::string_view name, int where) { return mistake == name && rank == where; };

  std::array<Memory, 2> memory{};
  starpu_data_handle_t term = vector_in(memory[0], makes("size", 1) || makes("message_size", 1) ? 11 : 10);
  starpu_data_handle_t sum = vector_in(memory[1], 10);
  starpu_mpi_data_set_tag(term, makes("tag", 1) ? 99 : makes("no_tag", 1) ? -1 : 10);
  if (!makes("no_owner", 1)) starpu_mpi_data_set_rank(term, makes("owner", 1) ? 2 : 0);
  starpu_mpi_data_register(sum, 11, 1);

  if (makes("message_size", 0) || makes("never_received", 0)) starpu_mpi_send(term, 1, 5, MPI_COMM_WORLD);
  if (makes("message_size", 1) || makes("never_sent", 1))
    starpu_mpi_recv(term, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (makes("no_such_rank", 0)) starpu_mpi_send(term, 3, 5, MPI_COMM_WORLD);
  if (makes("lone_barrier", 2)) starpu_mpi_barrier(MPI_COMM_WORLD);
  if (makes("poisoned_acquire", 0)) acquire_poisoned_data();
  if (makes("late", 0)) std::this_thread::sleep_for(std::chrono::seconds{60});

  if (!makes("sender_skips", 0) && !makes("runner_skips", 1)) insert(add, sum, term);

  if (mistake == "stale_copy") orrery::starpu::from_starpu<orrery::Vector<int>>(term);
  if (makes("stale_copy", 0)) starpu_data_acquire(term, STARPU_RW);
  if (makes("held_at_the_end", 0)) shut_down_while_holding();

  starpu_task_wait_for_all();
  starpu_data_unregister(term);
  starpu_data_unregister(sum);
  starpu_mpi_shutdown();
}
