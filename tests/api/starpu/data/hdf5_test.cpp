#include <hdf5.h>

#include <array>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {
namespace {

using StarpuHdf5 = StarpuTest;
using Numbers = std::array<int, 4>;

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

TEST_F(StarpuHdf5, ADatasetIsTheHomeOfAHandle) {
  std::string path = home.path() / "data.h5";
  std::string name = "numbers";
  Numbers numbers{1, 2, 3, 4};
  const hsize_t count = numbers.size();
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t dataset = H5Dcreate2(file, name.c_str(), H5T_NATIVE_INT, H5Screate_simple(1, &count, nullptr),
                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  ASSERT_GE(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()), 0);

  const int disk = starpu_disk_register(&starpu_disk_hdf5_ops, path.data(), -1);
  ASSERT_GT(disk, 0);
  void* object = starpu_disk_open(disk, name.data(), sizeof numbers);
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, disk, address(object), count, sizeof(int));
  ASSERT_EQ(starpu_data_acquire(handle, STARPU_RW), 0);
  static_cast<int*>(starpu_data_get_local_ptr(handle))[2] *= 10;
  starpu_data_release(handle);
  starpu_data_unregister(handle);
  starpu_disk_close(disk, object, sizeof numbers);

  ASSERT_GE(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers.data()), 0);
  EXPECT_EQ(numbers, (Numbers{1, 2, 30, 4}));
  H5Dclose(dataset);
  H5Fclose(file);
}

TEST_F(StarpuHdf5, ANewFileServesAllocationsAndIsRemovedAtTheEnd) {
  std::string path = home.path() / "swap.h5";
  const int disk = starpu_disk_register(&starpu_disk_hdf5_ops, path.data(), -1);
  ASSERT_GT(disk, 0);
  const std::uintptr_t object = starpu_malloc_on_node(disk, 1000);
  const Numbers out{5, 6, 7, 8};
  Numbers in{};
  starpu_interface_copy(address(out.data()), 0, STARPU_MAIN_RAM, object, 100, disk, sizeof out, nullptr);
  starpu_interface_copy(object, 108, disk, address(in.data()), 0, STARPU_MAIN_RAM, 8, nullptr);
  starpu_free_on_node(disk, object, 1000);
  starpu_shutdown();
  EXPECT_EQ(in, (Numbers{7, 8, 0, 0}));
  EXPECT_FALSE(std::filesystem::exists(path));
}

}  // namespace
}  // namespace orrery::testing
