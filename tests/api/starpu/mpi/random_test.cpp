// Seeded programs of distributed calls, against the same calls on plain vectors.

#include <array>
#include <random>
#include <set>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

constexpr int handle_count = 12;

/// No two of these commute.
void mix(std::span<Value> target, std::span<const Value> source, Value salt, bool overwrites) {
  for (std::size_t i = 0; i < target.size(); ++i)
    target[i] = (overwrites ? 0 : target[i] * 31) + source[i % source.size()] * 7 + salt;
}

starpu_codelet mixer = codelet_of("mix", [](void** buffers, void* argument) {
  Value salt = 0;
  bool overwrites = false;
  starpu_codelet_unpack_args(argument, &salt, &overwrites);
  mix(values_in(buffers[0]), values_in(buffers[1]), salt, overwrites);
});

class RandomProgram : public UnstartedRanks, public ::testing::WithParamInterface<int> {
 protected:
  int below(int end) { return static_cast<int>(random_() % end); }

  void make_data() {
    for (int number = 0; number < handle_count; ++number) {
      const int owner = below(ranks);
      expected[number] = Values(below(3) == 0 ? 2000 : 5, random_());
      // Some have memory of the program's on every rank.
      handles[number] = below(3) == 0 ? local(expected[number]) : owned_by(owner, expected[number]);
      starpu_mpi_data_register(handles[number], 100 + number, owner);
    }
  }

  void insert_task(int target, int source) {
    const Value salt = random_();
    const bool overwrites = below(5) == 0;
    const int named = below(3) == 0 ? below(ranks) : -1;
    const bool may_skip = below(2) == 0;
    const int style = below(4);
    MPI_Comm comm = comms[below(2)];
    mix(expected[target], expected[source], salt, overwrites);

    const std::set concerned{named, starpu_mpi_data_get_rank(handles[target]),
                             starpu_mpi_data_get_rank(handles[source])};
    if (may_skip && !concerned.contains(rank) && starpu_mpi_cached_receive(handles[target]) == 0) return;
    const int runner = named >= 0 ? named : starpu_mpi_data_get_rank(handles[target]);
    const auto priority = static_cast<int>(salt % 3);
    std::array<starpu_data_descr, 2> operands{
        {{handles[target], overwrites ? STARPU_W : STARPU_RW}, {handles[source], STARPU_R}}};
    if (style == 0 && rank != runner) {
      // A rank that only supplies operands need not know the task.
      for (auto [handle, mode] : operands)
        starpu_mpi_task_insert(comm, nullptr, mode, handle, STARPU_EXECUTE_ON_NODE, runner, 0);
    } else if (style == 1) {
      starpu_mpi_task_exchange_params params{.xrank = runner, .priority = priority};
      for (auto [handle, mode] : operands)
        starpu_mpi_exchange_data_before_execution(comm, handle, mode, &params);
      if (rank == runner) {
        starpu_task_insert(&mixer, STARPU_DATA_MODE_ARRAY, operands.data(), 2, STARPU_VALUE, &salt,
                           sizeof salt, STARPU_VALUE, &overwrites, sizeof overwrites, 0);
      }
      starpu_mpi_task_exchange_data_after_execution(comm, operands.data(), 2, params);
    } else {
      starpu_mpi_task_insert(comm, &mixer, STARPU_DATA_MODE_ARRAY, operands.data(), 2, STARPU_NONE, nullptr,
                             STARPU_VALUE, &salt, sizeof salt, STARPU_VALUE, &overwrites, sizeof overwrites,
                             STARPU_EXECUTE_ON_NODE, named, STARPU_PRIORITY, priority, 0);
    }
  }

  void step() {
    const int target = below(handle_count);
    const int source = (target + 1 + below(handle_count - 1)) % handle_count;
    const int some_rank = below(ranks);
    switch (below(20)) {
      case 0: starpu_mpi_cache_flush(MPI_COMM_WORLD, handles[target]); break;
      case 1: starpu_mpi_data_migrate(MPI_COMM_WORLD, handles[target], some_rank); break;
      case 2:
        starpu_mpi_get_data_on_node_detached(MPI_COMM_WORLD, handles[target], some_rank, nullptr, nullptr);
        if (rank != some_rank) break;
        EXPECT_EQ(read(handles[target]), expected[target]);
        break;
      default: insert_task(target, source);
    }
  }

  std::array<Values, handle_count> expected;
  std::array<starpu_data_handle_t, handle_count> handles{};

  std::array<MPI_Comm, 2> comms{MPI_COMM_WORLD, MPI_COMM_NULL};

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
};

TEST_P(RandomProgram, GivesTheResultOfASequentialRun) {
  if (GetParam() % 3 == 1) set_variable("ORRERY_REMOTE_CACHE", "20000");
  if (GetParam() % 3 == 2) set_variable("STARPU_MPI_CACHE", "0");
  if (GetParam() % 2 == 1) set_variable("ORRERY_WINDOW", "32");
  start();
  MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
  make_data();
  for (int count = 0; count < 400; ++count) step();
  for (int number = 0; number < handle_count; ++number)
    EXPECT_EQ(everywhere(handles[number]), expected[number]);
  MPI_Comm_free(&comms[1]);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomProgram, ::testing::Range(0, 12));

}  // namespace
}  // namespace orrery::testing
