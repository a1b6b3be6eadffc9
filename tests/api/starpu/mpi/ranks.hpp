#pragma once

#include <starpu_mpi.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <span>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

using Value = std::uint64_t;
using Values = std::vector<Value>;

inline std::span<Value> values_in(void* buffer) {
  const auto& vector = *static_cast<starpu_vector_interface*>(buffer);
  return {reinterpret_cast<Value*>(vector.ptr), vector.nx};
}

/// Its modes are those of each call.
inline starpu_codelet codelet_of(const char* name, starpu_cpu_func_t kernel) {
  starpu_codelet codelet{};
  codelet.cpu_funcs[0] = kernel;
  codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
  codelet.name = name;
  return codelet;
}

/// Adds its second operand to its first.
inline starpu_codelet add = codelet_of("add", [](void** buffers, void*) {
  for (std::size_t i = 0; Value & value : values_in(buffers[0])) value += values_in(buffers[1])[i++];
});

/// Fills its first operand with the rank that runs it.
inline starpu_codelet sign = codelet_of(
    "sign", [](void** buffers, void*) { std::ranges::fill(values_in(buffers[0]), starpu_mpi_world_rank()); });

/// Every test runs on every rank, and starts StarPU-MPI by itself.
class UnstartedRanks : public StarpuUnstartedTest {
 protected:
  UnstartedRanks() { conf.ncpus = 2; }

  void start(MPI_Comm comm = MPI_COMM_WORLD) {
    ASSERT_EQ(starpu_mpi_init_conf(nullptr, nullptr, 0, comm, &conf), 0);
  }
  void TearDown() override { starpu_mpi_shutdown(); }

  /// In the runtime's memory. The shutdown unregisters it.
  static starpu_data_handle_t unwritten(std::size_t length = 1) {
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, -1, 0, length, sizeof(Value));
    return handle;
  }
  static starpu_data_handle_t lent(Values& values) {
    starpu_data_handle_t handle = nullptr;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(values.data()),
                                values.size(), sizeof(Value));
    return handle;
  }
  starpu_data_handle_t local(Values values) { return lent(memory_.emplace_back(std::move(values))); }
  /// Only the owner has memory for it.
  starpu_data_handle_t owned_by(int owner, const Values& values) {
    starpu_data_handle_t handle = owner == rank ? local(values) : unwritten(values.size());
    starpu_mpi_data_register(handle, next_tag_++, owner);
    return handle;
  }

  static Values read(starpu_data_handle_t handle) {
    EXPECT_EQ(starpu_data_acquire(handle, STARPU_R), 0);
    const auto contents = values_in(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM));
    Values copy(contents.begin(), contents.end());
    starpu_data_release(handle);
    return copy;
  }
  /// Collective.
  static Values everywhere(starpu_data_handle_t handle) {
    starpu_mpi_get_data_on_all_nodes_detached(MPI_COMM_WORLD, handle);
    return read(handle);
  }
  /// Since the statistics were enabled.
  std::size_t bytes_sent_to(int peer) const {
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    std::vector<std::size_t> bytes(ranks);
    starpu_mpi_comm_stats_retrieve(bytes.data());
    return bytes[peer];
  }

  const int rank = starpu_mpi_world_rank();
  const int ranks = starpu_mpi_world_size();
  const int last = ranks - 1;
  const int next = (rank + 1) % ranks;
  const int previous = (rank + last) % ranks;

 private:
  std::deque<Values> memory_;
  starpu_mpi_tag_t next_tag_ = 0;
};

class Ranks : public UnstartedRanks {
 protected:
  void SetUp() override { start(); }
};

class SeveralRanks : public Ranks {
 protected:
  void SetUp() override {
    if (ranks == 1) GTEST_SKIP() << "it needs two ranks";
    start();
  }
};

}  // namespace orrery::testing
