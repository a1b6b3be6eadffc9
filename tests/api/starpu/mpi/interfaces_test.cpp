// An interface of the program's own, whose length may change.

#include <atomic>
#include <numeric>
#include <utility>

#include "api/starpu/mpi/ranks.hpp"

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;

struct List {
  Value* values;
  std::size_t length;
};

std::atomic<int> allocated{0};
std::atomic<int> most_allocated{0};
std::atomic<int> packings{0};

List& list_in(void* description) { return *static_cast<List*>(description); }
List& list_of(starpu_data_handle_t handle) {
  return list_in(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM));
}
std::size_t bytes_of(starpu_data_handle_t handle) { return list_of(handle).length * sizeof(Value); }

void resize(List& list, std::size_t length) {
  delete[] list.values;
  list = {new Value[length], length};
}

starpu_data_interface_ops list_ops() {
  starpu_data_interface_ops ops{};
  ops.register_data_handle = [](starpu_data_handle_t handle, auto, void* description) {
    list_of(handle) = list_in(description);
  };
  ops.allocate_data_on_node = [](void* description, unsigned) -> starpu_ssize_t {
    resize(list_in(description), list_in(description).length);
    const int now = ++allocated;
    for (int most = most_allocated; most < now && !most_allocated.compare_exchange_weak(most, now);) {
    }
    return 0;
  };
  ops.free_data_on_node = [](void* description, unsigned) {
    delete[] std::exchange(list_in(description).values, nullptr);
    --allocated;
  };
  ops.to_pointer = [](void* description, unsigned) -> void* { return list_in(description).values; };
  ops.get_size = bytes_of;
  ops.footprint = [](starpu_data_handle_t) { return 0U; };
  ops.interfaceid = static_cast<starpu_data_interface_id>(starpu_data_interface_get_next_id());
  ops.interface_size = sizeof(List);
  ops.pack_data = [](starpu_data_handle_t handle, unsigned node, void** packed, starpu_ssize_t* bytes) {
    *bytes = static_cast<starpu_ssize_t>(bytes_of(handle));
    if (packed == nullptr) return 0;
    ++packings;
    *packed = reinterpret_cast<void*>(starpu_malloc_on_node(node, *bytes));
    std::copy_n(list_of(handle).values, list_of(handle).length, static_cast<Value*>(*packed));
    return 0;
  };
  ops.unpack_data = [](starpu_data_handle_t handle, unsigned node, void* packed, std::size_t bytes) {
    resize(list_of(handle), bytes / sizeof(Value));
    std::copy_n(static_cast<Value*>(packed), list_of(handle).length, list_of(handle).values);
    starpu_free_on_node(node, reinterpret_cast<std::uintptr_t>(packed), bytes);
    return 0;
  };
  return ops;
}

/// Its value is the length, and the list counts up from it.
starpu_codelet make_list = codelet_of("make_list", [](void** buffers, void* argument) {
  std::size_t length = 0;
  starpu_codelet_unpack_args(argument, &length);
  resize(list_in(buffers[0]), length);
  std::iota(list_in(buffers[0]).values, list_in(buffers[0]).values + length, length);
});

starpu_codelet add_list = codelet_of("add_list", [](void** buffers, void*) {
  for (const Value value : std::span{list_in(buffers[1]).values, list_in(buffers[1]).length})
    values_in(buffers[0])[0] += value;
});

constexpr Value sum_of_list(Value length) { return length * length + length * (length - 1) / 2; }

class OwnInterfaces : public UnstartedRanks {
 protected:
  OwnInterfaces() { packings = most_allocated = 0; }

  starpu_data_handle_t list(std::size_t length, starpu_mpi_tag_t tag, int owner) {
    starpu_data_handle_t handle = nullptr;
    List description{nullptr, length};
    starpu_data_register(&handle, -1, &description, &ops);
    starpu_mpi_data_register(handle, tag, owner);
    return handle;
  }
  static void fill(starpu_data_handle_t handle, std::size_t length) {
    starpu_mpi_task_insert(MPI_COMM_WORLD, &make_list, STARPU_W, handle, STARPU_VALUE, &length, sizeof length,
                           0);
  }
  /// Passes a list to the next rank, into one of zeros, and returns what has arrived.
  Values pass_on(std::size_t length) {
    starpu_data_handle_t sent = list(length, -1, STARPU_MPI_PER_NODE);
    Values arrived(length);
    starpu_data_handle_t received = nullptr;
    List description{arrived.data(), length};
    starpu_data_register(&received, STARPU_MAIN_RAM, &description, &ops);
    fill(sent, length);
    starpu_mpi_send(sent, next, 0, MPI_COMM_WORLD);
    starpu_mpi_recv(received, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    starpu_data_unregister(received);
    return arrived;
  }

  starpu_data_interface_ops ops = list_ops();
};

TEST_F(OwnInterfaces, PackedDataMayChangeItsSize) {
  start();
  starpu_data_handle_t data = list(1, 10, 0);
  starpu_data_handle_t sum = owned_by(last, {0});
  Value expected = 0;
  for (const std::size_t length : {3, 50'000, 0, 7}) {
    fill(data, length);
    starpu_mpi_task_insert(MPI_COMM_WORLD, &add_list, STARPU_RW, sum, STARPU_R, data, 0);
    expected += sum_of_list(length);
  }
  EXPECT_THAT(everywhere(sum), ElementsAre(expected));
}

TEST_F(OwnInterfaces, ARegisteredDatatypeSaysWhatTravels) {
  start();
  const auto release = [](MPI_Datatype* type) { MPI_Type_free(type); };
  starpu_mpi_interface_datatype_register(
      ops.interfaceid,
      [](starpu_data_handle_t handle, MPI_Datatype* type) {
        MPI_Type_vector(static_cast<int>(list_of(handle).length / 2), 1, 2, MPI_UINT64_T, type);
        return MPI_Type_commit(type);
      },
      release);
  EXPECT_THAT(pass_on(4), ElementsAre(4, 0, 6, 0));

  starpu_mpi_interface_datatype_node_register(
      ops.interfaceid,
      [](starpu_data_handle_t handle, unsigned, MPI_Datatype* type) {
        MPI_Type_contiguous(static_cast<int>(list_of(handle).length), MPI_UINT64_T, type);
        return MPI_Type_commit(type);
      },
      release);
  Values expected(10'000);
  std::iota(expected.begin(), expected.end(), expected.size());
  EXPECT_EQ(pass_on(expected.size()), expected);
  EXPECT_EQ(packings, 0);
  starpu_mpi_interface_datatype_unregister(ops.interfaceid);
}

TEST_F(OwnInterfaces, ADatatypeThatCannotBeMadeLeavesItToPacking) {
  if (ranks == 1) GTEST_SKIP() << "it needs two ranks";
  start();
  starpu_mpi_interface_datatype_register(
      ops.interfaceid, [](starpu_data_handle_t, MPI_Datatype*) { return -1; }, nullptr);
  starpu_data_handle_t data = list(5, 10, 0);
  starpu_data_handle_t sum = owned_by(1, {0});
  fill(data, 5);
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add_list, STARPU_RW, sum, STARPU_R, data, 0);
  EXPECT_THAT(everywhere(sum), ElementsAre(sum_of_list(5)));
  EXPECT_EQ(packings, rank == 0 ? 1 : 0);
}

TEST_F(OwnInterfaces, TheRemoteCacheBoundsARanksCopiesWithNoFlush) {
  if (ranks == 1) GTEST_SKIP() << "it needs two ranks";
  constexpr std::size_t length = 8192;
  constexpr int lists = 40;
  // Each other rank's share holds four lists.
  const int room = 4 * last;
  set_variable("ORRERY_REMOTE_CACHE", std::to_string(room * length * sizeof(Value)));
  start();
  starpu_mpi_comm_stats_enable();
  starpu_data_handle_t sum = owned_by(1, {0});
  std::vector<starpu_data_handle_t> data(lists);
  for (int tag = 10; starpu_data_handle_t & handle : data) fill(handle = list(length, tag++, 0), length);

  for (int pass = 0; pass < 2; ++pass) {
    for (starpu_data_handle_t handle : data)
      starpu_mpi_task_insert(MPI_COMM_WORLD, &add_list, STARPU_RW, sum, STARPU_R, handle, 0);
  }
  // The latest is still there.
  starpu_mpi_task_insert(MPI_COMM_WORLD, &add_list, STARPU_RW, sum, STARPU_R, data.back(), 0);

  EXPECT_EQ(bytes_sent_to(1), rank == 0 ? length * sizeof(Value) * 2 * lists : 0);
  EXPECT_THAT(everywhere(sum), ElementsAre((2 * lists + 1) * sum_of_list(length)));
  EXPECT_LE(most_allocated, rank == 0 ? lists : room);
}

}  // namespace
}  // namespace orrery::testing
