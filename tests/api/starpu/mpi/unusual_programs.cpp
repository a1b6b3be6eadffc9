// Correct programs that use MPI or threads in the way that the argument names, on two ranks.

#include <starpu_mpi.h>

#include <atomic>
#include <chrono>
#include <string_view>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

int main(int argc, char** argv) {
  const std::string_view way = argv[1];
  // Fortran's MPI_Init calls this one, as does a program that links MPI first.
  way == "init_past_the_library" ? PMPI_Init(&argc, &argv) : MPI_Init(&argc, &argv);
  if (starpu_mpi_init_conf(&argc, &argv, 0, MPI_COMM_WORLD, nullptr) != 0) return 1;
  const int rank = starpu_mpi_world_rank();
  std::vector<int> numbers(100'000, rank == 0 ? 7 : 0);
  if (way == "one_sided") {
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(numbers.data(), sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_free(&window);
  }
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(numbers.data()),
                              numbers.size(), sizeof(int));

  if (rank == 1) {
    starpu_mpi_recv(handle, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (way == "late_thread") {
    // Meanwhile each rank has a thread that waits for the other rank.
    const std::jthread late{[&] {
      std::this_thread::sleep_for(7s);
      starpu_mpi_send(handle, 1, 0, MPI_COMM_WORLD);
    }};
    starpu_mpi_barrier(MPI_COMM_WORLD);
  } else {
    std::atomic<bool> has_left = false;
    starpu_mpi_issend_detached(
        handle, 1, 0, MPI_COMM_WORLD, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; },
        &has_left);
    while (!has_left) std::this_thread::sleep_for(1ms);
  }
  if (rank == 1 && way == "late_thread") starpu_mpi_barrier(MPI_COMM_WORLD);

  starpu_data_unregister(handle);
  starpu_mpi_shutdown();
  MPI_Finalize();
  return numbers.back() == 7 ? 0 : 1;
}
