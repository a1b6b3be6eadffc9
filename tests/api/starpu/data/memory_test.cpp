#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <thread>

#include "pairs.hpp"

namespace orrery::testing {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
/// Of a quarter of a mebibyte.
constexpr std::size_t per_block = mebibyte / 4 / sizeof(int);

class Memory : public StarpuUnstartedTest {
 protected:
  void start_with_limit(int mebibytes) {
    set_variable("STARPU_LIMIT_CPU_MEM", std::to_string(mebibytes));
    ASSERT_EQ(starpu_init(&conf), 0);
  }
  unsigned register_disk() {
    const int node = starpu_disk_register(&starpu_disk_unistd_ops, path.data(), STARPU_DISK_SIZE_MIN);
    EXPECT_EQ(node, 1);
    return node;
  }
  void write_file(const std::string& name, const Numbers& numbers) {
    std::ofstream{folder.path() / name, std::ios::binary}.write(
        reinterpret_cast<const char*>(numbers.data()),
        static_cast<std::streamsize>(numbers.size() * sizeof(int)));
  }
  Numbers read_file(const std::string& name) {
    Numbers numbers(std::filesystem::file_size(folder.path() / name) / sizeof(int));
    std::ifstream{folder.path() / name, std::ios::binary}.read(
        reinterpret_cast<char*>(numbers.data()), static_cast<std::streamsize>(numbers.size() * sizeof(int)));
    return numbers;
  }
  /// The size of the files in the folder that this process has open, with or without a name.
  std::size_t bytes_open_in_folder() {
    std::size_t bytes = 0;
    std::error_code gone;
    for (const auto& descriptor : std::filesystem::directory_iterator{"/proc/self/fd"}) {
      if (std::filesystem::read_symlink(descriptor, gone).parent_path() == std::filesystem::canonical(path))
        bytes += std::filesystem::file_size(descriptor);
    }
    return bytes;
  }
  static void add_within(Handle handle, std::size_t limit) {
    run({{handle, STARPU_RW}}, [limit](void** buffers) {
      EXPECT_LE(starpu_memory_get_used(STARPU_MAIN_RAM), limit);
      for (int& number : numbers_in(buffers[0])) ++number;
    });
  }

  ScratchFolder folder;
  std::string path = folder.path();
};
using MemoryDeathTest = Memory;

TEST_F(Memory, DataPastTheLimitGoesToTheRegisteredDiskAndStaysRight) {
  start_with_limit(2);
  const unsigned disk = register_disk();
  EXPECT_EQ(starpu_node_get_kind(disk), STARPU_DISK_RAM);
  std::vector<Handle> blocks;
  for (int block = 0; block < 32; ++block) count_from(blocks.emplace_back(temporary(per_block)), block);
  for (int sweep = 0; sweep < 3; ++sweep) {
    for (Handle block : blocks) add_within(block, 2 * mebibyte);
  }
  starpu_task_wait_for_all();
  EXPECT_GE(bytes_open_in_folder(), 6 * mebibyte);
  EXPECT_GE(std::ranges::count_if(blocks, [&](Handle block) { return starpu_data_is_on_node(block, disk); }),
            24);
  for (int block = 0; block < 32; ++block) {
    EXPECT_EQ(contents(blocks[block]), counting(per_block, block + 3));
    starpu_data_unregister(blocks[block]);
  }
}

TEST_F(Memory, ATaskThatWritesPartOfSpilledDataKeepsTheRest) {
  start_with_limit(1);
  std::vector<Handle> blocks;
  for (int block = 0; block < 16; ++block) count_from(blocks.emplace_back(temporary(per_block)), block);
  starpu_task_wait_for_all();
  for (Handle block : blocks)
    run({{block, STARPU_W}}, [](void** buffers) { numbers_in(buffers[0])[0] = -1; });
  for (int first = 0; Handle block : blocks) {
    Numbers expected = counting(per_block, first++);
    expected[0] = -1;
    EXPECT_EQ(contents(block), expected);
  }
}

TEST_F(Memory, AnInterfaceOfTheProgramsIsSpilledToo) {
  start_with_limit(1);
  Numbers left = counting(per_block / 2);
  Numbers right(per_block / 2);
  Handle model = register_pairs(left, right);
  std::vector<Handle> copies(16);
  for (int number = 0; Handle & copy : copies) {
    ASSERT_EQ(starpu_data_dup_ro(&copy, model, 1), 0);
    run({{copy, STARPU_RW}}, [mark = number++](void** buffers) {
      EXPECT_LE(starpu_memory_get_used(STARPU_MAIN_RAM), mebibyte);
      std::ranges::fill(pairs_in(buffers[0]).side(1), mark);
      pairs_in(buffers[0]).used = mark;
    });
  }
  for (int number = 0; Handle copy : copies) {
    ASSERT_EQ(starpu_data_cpy(model, copy, 0, nullptr, nullptr), 0);
    EXPECT_EQ(left, counting(per_block / 2));
    EXPECT_EQ(pairs_in(starpu_data_get_interface_on_node(model, STARPU_MAIN_RAM)).used, number);
    EXPECT_EQ(right, Numbers(per_block / 2, number++));
    starpu_data_unregister(copy);
  }
  EXPECT_EQ(Pairs::live, 0);
}

TEST_F(Memory, WhatWasSpilledBeforeADiskCameMovesThere) {
  start_with_limit(1);
  Handle handle = temporary(per_block);
  count_from(handle, 1);
  starpu_task_wait_for_all();
  ASSERT_EQ(starpu_data_evict_from_node(handle, STARPU_MAIN_RAM), 0);
  EXPECT_EQ(starpu_data_test_if_allocated_on_node(handle, STARPU_MAIN_RAM), 0U);
  register_disk();
  EXPECT_EQ(bytes_open_in_folder(), mebibyte / 4);

  starpu_data_filter filter = filter_of(starpu_vector_filter_block, 2);
  starpu_data_partition(handle, &filter);
  EXPECT_EQ(contents(starpu_data_get_child(handle, 1)), counting(per_block / 2, 1 + per_block / 2));
  starpu_data_unregister(handle);
}

TEST_F(Memory, PartitionedDataAndDataThatIsNotOutOfCoreStayInMemory) {
  set_variable("STARPU_DISK_SWAP", path);
  start_with_limit(1);
  ASSERT_EQ(starpu_disk_swap_node, 1);
  Handle kept = temporary(per_block);
  starpu_data_set_ooc_flag(kept, 0);
  count_from(kept, 0);
  Handle whole = temporary(per_block);
  auto halves = plan(whole, 2);
  count_from(halves[0], 0);
  starpu_task_wait_for_all();
  for (int block = 0; block < 16; ++block) count_from(temporary(per_block), block);
  starpu_task_wait_for_all();
  EXPECT_EQ(starpu_data_is_on_node(kept, STARPU_MAIN_RAM), 1U);
  count_from(halves[1], per_block / 2);
  starpu_data_partition_clean(whole, 2, halves.data());
  for (int block = 0; block < 16; ++block) count_from(temporary(per_block), block);
  EXPECT_EQ(contents(whole), counting(per_block));
}

TEST_F(Memory, DataMayBeAcquiredOnADiskThatIsNotItsHome) {
  start_with_limit(1);
  const unsigned disk = register_disk();
  Numbers numbers = counting(4);
  Handle whole = borrow(numbers);
  const auto halves = plan(whole, 2);
  const auto reverse_on_disk = [&](Handle handle) {
    ASSERT_EQ(starpu_data_acquire_on_node(handle, static_cast<int>(disk), STARPU_RW), 0);
    void* vector = starpu_data_get_interface_on_node(handle, disk);
    Numbers copy(STARPU_VECTOR_GET_NX(vector));
    const std::uintptr_t file = STARPU_VECTOR_GET_DEV_HANDLE(vector);
    starpu_interface_copy(file, 0, disk, address(copy.data()), 0, 0, copy.size() * sizeof(int), nullptr);
    std::ranges::reverse(copy);
    starpu_interface_copy(address(copy.data()), 0, 0, file, 0, disk, copy.size() * sizeof(int), nullptr);
    starpu_data_release_on_node(handle, static_cast<int>(disk));
  };
  add(whole, 10);
  reverse_on_disk(whole);
  reverse_on_disk(halves[0]);
  EXPECT_EQ(contents(whole), (Numbers{12, 13, 11, 10}));
  add(whole, 10);
  reverse_on_disk(halves[0]);
  reverse_on_disk(whole);
  starpu_data_unregister(whole);
  EXPECT_EQ(numbers, (Numbers{20, 21, 22, 23}));
  EXPECT_EQ(starpu_memory_get_used(disk), 0U);
}

TEST_F(Memory, FilesAsHomesAreUpdatedWithinTheLimit) {
  start_with_limit(1);
  const unsigned disk = register_disk();
  std::vector<std::pair<Handle, void*>> blocks(12);
  for (int block = 0; auto& [handle, file] : blocks) {
    std::string name = std::to_string(block);
    write_file(name, counting(per_block, block++));
    file = starpu_disk_open(disk, name.data(), mebibyte / 4);
    starpu_vector_data_register(&handle, static_cast<int>(disk), address(file), per_block, sizeof(int));
  }
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (const auto& [handle, file] : blocks) add_within(handle, mebibyte);
  }
  for (int block = 0; const auto& [handle, file] : blocks) {
    starpu_data_unregister(handle);
    starpu_disk_close(disk, file, mebibyte / 4);
    EXPECT_EQ(read_file(std::to_string(block)), counting(per_block, block + 2));
    ++block;
  }
}

TEST_F(Memory, APredictionWritesNothingToAHomeOnDisk) {
  std::ofstream{home.path() / "machine.json"} << R"({"cores": 2, "cpu": {"gflops": 1}})";
  set_variable("ORRERY_PREDICT", home.path() / "machine.json");
  ASSERT_EQ(starpu_init(&conf), 0);
  const auto disk = static_cast<int>(register_disk());
  std::string name = "vector";
  write_file(name, counting(4));
  void* file = starpu_disk_open(disk, name.data(), 16);
  Handle handle = nullptr;
  starpu_vector_data_register(&handle, disk, address(file), 4, sizeof(int));
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  static_cast<int*>(starpu_data_get_local_ptr(handle))[0] = -1;
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  starpu_disk_close(disk, file, 16);
  EXPECT_EQ(read_file(name), counting(4));
}

TEST_F(Memory, AHomeOnDiskMayBeAcquiredAndEvictedTo) {
  ASSERT_EQ(starpu_init(&conf), 0);
  const auto disk = static_cast<int>(register_disk());
  std::string name = "vector";
  EXPECT_EQ(starpu_disk_open(disk, name.data(), 16), nullptr);
  write_file(name, counting(4));
  void* file = starpu_disk_open(disk, name.data(), 16);
  Handle handle = nullptr;
  starpu_vector_data_register(&handle, disk, address(file), 4, sizeof(int));

  add(handle, 1);
  ASSERT_EQ(starpu_data_acquire_on_node(handle, disk, STARPU_RW), 0);
  EXPECT_EQ(read_file(name), counting(4, 1));
  write_file(name, counting(4, 50));
  starpu_data_release_on_node(handle, disk);
  add(handle, 1);
  starpu_task_wait_for_all();
  ASSERT_EQ(starpu_data_evict_from_node(handle, STARPU_MAIN_RAM), 0);
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 0U);
  EXPECT_EQ(read_file(name), counting(4, 51));
  EXPECT_EQ(contents(handle), counting(4, 51));
  starpu_data_unregister(handle);
  starpu_disk_close(disk, file, 16);
}

TEST_F(Memory, ADiskServesAllocationsUpToItsSize) {
  ASSERT_EQ(starpu_init(&conf), 0);
  write_file("file", {1});
  std::string no_folder = folder.path() / "file";
  EXPECT_EQ(starpu_disk_register(&starpu_disk_stdio_ops, no_folder.data(), -1), -ENOENT);
  const unsigned disk = register_disk();
  const std::uintptr_t object = starpu_malloc_on_node(disk, 10 * mebibyte);
  EXPECT_EQ(starpu_malloc_on_node(disk, 10 * mebibyte), 0U);
  const Numbers out = counting(4);
  Numbers in(2);
  starpu_interface_copy(address(out.data()), 0, STARPU_MAIN_RAM, object, 100, disk, 16, nullptr);
  starpu_interface_copy(object, 108, disk, address(in.data()), 0, STARPU_MAIN_RAM, 8, nullptr);
  EXPECT_EQ(in, (Numbers{2, 3}));
  starpu_free_on_node(disk, object, 10 * mebibyte);
  EXPECT_EQ(starpu_memory_get_available(disk), STARPU_DISK_SIZE_MIN);
}

TEST_F(Memory, CountedAllocationsShareTheLimitWithTheData) {
  start_with_limit(2);
  EXPECT_EQ(starpu_memory_get_total(STARPU_MAIN_RAM), 2 * mebibyte);
  void* first = nullptr;
  void* second = nullptr;
  ASSERT_EQ(starpu_malloc_flags(&first, 3 * mebibyte / 2, STARPU_MALLOC_COUNT), 0);
  EXPECT_EQ(starpu_memory_get_available(STARPU_MAIN_RAM), mebibyte / 2);
  EXPECT_EQ(starpu_malloc_flags(&second, mebibyte, STARPU_MALLOC_COUNT), -ENOMEM);
  for (int block = 0; block < 8; ++block) {
    Handle handle = temporary(per_block);
    count_from(handle, 0);
    add_within(handle, 2 * mebibyte);
  }
  starpu_task_wait_for_all();

  const std::jthread freer{[&] { starpu_free_flags(first, 3 * mebibyte / 2, STARPU_MALLOC_COUNT); }};
  EXPECT_EQ(starpu_memory_allocate(STARPU_MAIN_RAM, mebibyte, STARPU_MEMORY_WAIT), 0);
  EXPECT_EQ(starpu_memory_allocate(STARPU_MAIN_RAM, 2 * mebibyte, STARPU_MEMORY_OVERFLOW), 0);
  EXPECT_EQ(starpu_memory_get_available(STARPU_MAIN_RAM), 0);
}

TEST_F(Memory, AllocationsHonourTheAlignmentAndTheHooksWithNothingStarted) {
  starpu_malloc_set_align(1024);
  void* block = nullptr;
  ASSERT_EQ(starpu_malloc(&block, 10), 0);
  EXPECT_EQ(address(block) % 1024, 0U);
  starpu_free(block);

  static std::array<std::size_t, 2> room{};
  starpu_malloc_set_hooks(
      [](unsigned, void** given, std::size_t bytes, int) {
        *given = &(room[0] = bytes);
        return 0;
      },
      [](unsigned, void*, std::size_t bytes, int) {
        room[1] = bytes;
        return 0;
      });
  ASSERT_EQ(starpu_malloc(&block, 8), 0);
  starpu_free_noflag(block, 8);
  starpu_malloc_set_hooks(nullptr, nullptr);
  EXPECT_EQ(block, room.data());
  EXPECT_EQ(room, (std::array<std::size_t, 2>{8, 8}));
}

TEST_F(MemoryDeathTest, AFileThatIsTooShortEndsTheJob) {
  const auto read_past_the_end = [&] {
    starpu_init(&conf);
    const unsigned disk = register_disk();
    std::string name = "short";
    write_file(name, counting(2));
    Handle handle = nullptr;
    starpu_vector_data_register(&handle, static_cast<int>(disk),
                                address(starpu_disk_open(disk, name.data(), 16)), 4, sizeof(int));
    contents(handle);
  };
  EXPECT_MISUSE(read_past_the_end(), "cannot read 16 bytes on the disk");
}

TEST_F(Memory, ANarrowedMatrixKeepsItsStrideThroughTheSpillFile) {
  start_with_limit(1);
  const unsigned disk = register_disk();
  Handle matrix = nullptr;
  starpu_matrix_data_register(&matrix, -1, 0, 256, 256, 256, sizeof(int));
  run({{matrix, STARPU_W}}, [](void** buffers) {
    std::ranges::copy(counting(per_block), reinterpret_cast<int*>(STARPU_MATRIX_GET_PTR(buffers[0])));
    STARPU_MATRIX_SET_NX(buffers[0], 5);
  });
  starpu_task_wait_for_all();
  for (int block = 0; block < 16; ++block) count_from(temporary(per_block), 0);
  starpu_task_wait_for_all();
  ASSERT_EQ(starpu_data_is_on_node(matrix, disk), 1U);
  ASSERT_EQ(starpu_data_acquire(matrix, STARPU_R), 0);
  EXPECT_EQ(starpu_matrix_get_nx(matrix), 5U);
  EXPECT_EQ(reinterpret_cast<int*>(starpu_matrix_get_local_ptr(matrix))[starpu_matrix_get_local_ld(matrix)],
            256);
  starpu_data_release(matrix);
}

TEST_F(Memory, AKernelMayReallocateABuiltInKindThatSetsDontcache) {
  start_with_limit(1);
  starpu_interface_vector_ops.dontcache = 1;
  Handle vector = temporary(4);
  count_from(vector, 0);
  run({{vector, STARPU_RW}}, [](void** buffers) {
    constexpr int flags = STARPU_MALLOC_PINNED | STARPU_MALLOC_COUNT | STARPU_MEMORY_OVERFLOW;
    auto& grown = *static_cast<starpu_vector_interface*>(buffers[0]);
    const std::uintptr_t buffer = starpu_malloc_on_node_flags(STARPU_MAIN_RAM, 32, flags);
    std::fill_n(std::ranges::copy(numbers_in(&grown), reinterpret_cast<int*>(buffer)).out, 4, 9);
    starpu_free_on_node_flags(STARPU_MAIN_RAM, grown.ptr, 16, flags);
    grown.ptr = grown.dev_handle = buffer;
    grown.nx = 8;
    grown.allocsize = 32;
  });
  EXPECT_EQ(contents(vector), (Numbers{0, 1, 2, 3, 9, 9, 9, 9}));
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 32U);
  starpu_data_unregister(vector);
  EXPECT_EQ(starpu_memory_get_used(STARPU_MAIN_RAM), 0U);
  starpu_interface_vector_ops.dontcache = 0;
}

}  // namespace
}  // namespace orrery::testing
