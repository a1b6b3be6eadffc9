#include <dlfcn.h>
#include <starpu_cublasLt.h>
#include <starpu_cublas_v2.h>
#include <starpu_cusolver.h>

#include <bit>
#include <cerrno>

#include "api/starpu/devices/fixture.hpp"

namespace orrery::testing {
namespace {

/// Null unless the library is loaded already. This program links with neither cuSOLVER nor cuSPARSE.
void* loaded(const std::string& name, int version) {
  return dlopen(("lib" + name + ".so." + std::to_string(version)).c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

cudaStream_t stream_of(void* handle, void* library, const char* getter) {
  cudaStream_t stream = nullptr;
  EXPECT_EQ(reinterpret_cast<int (*)(void*, cudaStream_t*)>(dlsym(library, getter))(handle, &stream), 0);
  return stream;
}

class StarpuCuda : public StarpuDeviceFixture {
 protected:
  void SetUp() override { start(STARPU_CUDA_WORKER); }
};

TEST_F(StarpuCuda, TheLibrariesHandlesUseTheLocalStream) {
  starpu_cusolver_init();
  starpu_cusparse_init();
  starpu_cublasLt_init();
  static std::vector<cudaStream_t> streams;
  streams.clear();
  starpu_codelet codelet = on_device(
      [](void**, void*) {
        void* cusolver = loaded("cusolver", CUSOLVER_VER_MAJOR);
        streams = {starpu_cuda_get_local_stream(),
                   stream_of(starpu_cublas_get_local_handle(), RTLD_DEFAULT, "cublasGetStream_v2"),
                   stream_of(starpu_cusolverDn_get_local_handle(), cusolver, "cusolverDnGetStream"),
                   stream_of(starpu_cusolverSp_get_local_handle(), cusolver, "cusolverSpGetStream"),
                   stream_of(starpu_cusparse_get_local_handle(), loaded("cusparse", CUSPARSE_VER_MAJOR),
                             "cusparseGetStream")};
        EXPECT_NE(starpu_cublasLt_get_local_handle(), nullptr);
        EXPECT_NE(starpu_cusolverRf_get_local_handle(), nullptr);
      },
      {});
  ASSERT_EQ(starpu_task_insert(&codelet, 0), 0);
  starpu_task_wait_for_all();
  ASSERT_EQ(streams.size(), 5U);
  EXPECT_THAT(streams, Each(AllOf(::testing::NotNull(), streams[0])));
  EXPECT_NE(starpu_cusolverDn_get_local_handle(), nullptr);
  starpu_cublasLt_shutdown();
  starpu_cusparse_shutdown();
  starpu_cusolver_shutdown();
}

TEST_F(StarpuCuda, TheFirstCublasApiWorksOnTheLocalStream) {
  starpu_codelet legacy = on_device(
      [](void** buffers, void*) {
        const auto scale =
            reinterpret_cast<void (*)(int, float, float*, int)>(dlsym(RTLD_DEFAULT, "cublasSscal"));
        scale(static_cast<int>(STARPU_VECTOR_GET_NX(buffers[0])), -1,
              std::bit_cast<float*>(STARPU_VECTOR_GET_PTR(buffers[0])), 1);
      },
      {STARPU_RW});
  starpu_codelet doubling = on_device(double_vector, {STARPU_RW});
  constexpr std::size_t count = 1 << 23;
  Floats values = ramp(count);
  starpu_data_handle_t handle = register_vector(values);
  for (int round = 0; round < 9; ++round) {
    for (starpu_codelet* codelet : {&legacy, &doubling})
      ASSERT_EQ(starpu_task_insert(codelet, STARPU_RW, handle, 0), 0);
  }
  starpu_data_unregister(handle);
  EXPECT_TRUE(values == ramp(count, -512));
}

TEST_F(StarpuCuda, PropertiesAreThoseOfTheWorkersDevice) {
  cudaDeviceProp expected{};
  ASSERT_EQ(cudaGetDeviceProperties(&expected, starpu_worker_get_devid(workers[0])), cudaSuccess);
  EXPECT_STREQ(starpu_cuda_get_device_properties(workers[0])->name, expected.name);
  EXPECT_EQ(starpu_cuda_get_device_properties(workers[0])->pciBusID, expected.pciBusID);
}

TEST_F(StarpuCuda, MallocPinsItsMemory) {
  void* block = nullptr;
  ASSERT_EQ(starpu_malloc(&block, 1 << 20), 0);
  cudaPointerAttributes attributes{};
  ASSERT_EQ(cudaPointerGetAttributes(&attributes, block), cudaSuccess);
  EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
  starpu_free(block);
}

TEST_F(StarpuCuda, CopiesGatherRowsAndPlanes) {
  constexpr std::size_t one = sizeof(float);
  Floats cube = ramp(27);
  Floats corner(8);
  const std::uintptr_t buffer = starpu_malloc_on_node(nodes[0], 8 * one);
  auto* device = std::bit_cast<void*>(buffer);
  EXPECT_EQ(starpu_cuda_copy3d_async_sync(cube.data(), 0, device, nodes[0], 2 * one, 2, 3 * one, 2 * one, 2,
                                          9 * one, 4 * one, nullptr, cudaMemcpyHostToDevice),
            0);
  EXPECT_EQ(starpu_cuda_copy_async_sync(device, nodes[0], corner.data(), 0, 8 * one, cudaStreamPerThread,
                                        cudaMemcpyDeviceToHost),
            -EAGAIN);
  ASSERT_EQ(cudaStreamSynchronize(cudaStreamPerThread), cudaSuccess);
  EXPECT_EQ(corner, (Floats{1, 2, 4, 5, 10, 11, 13, 14}));
  Floats edge(4);
  EXPECT_EQ(starpu_cuda_copy2d_async_sync(device, nodes[0], edge.data(), 0, one, 4, 2 * one, one, nullptr,
                                          cudaMemcpyDeviceToHost),
            0);
  EXPECT_EQ(edge, (Floats{1, 4, 10, 13}));
  starpu_free_on_node(nodes[0], buffer, 8 * one);
}

using StarpuWithoutCuda = StarpuTest;

TEST_F(StarpuWithoutCuda, NoLibraryIsLoaded) {
  const auto start_and_look = [] {
    starpu_cusolver_init();
    starpu_cusparse_init();
    std::_Exit(loaded("cusolver", CUSOLVER_VER_MAJOR) == nullptr &&
                       loaded("cusparse", CUSPARSE_VER_MAJOR) == nullptr
                   ? 0
                   : 2);
  };
  // In a process of its own, since other tests load them.
  EXPECT_EXIT(start_and_look(), ::testing::ExitedWithCode(0), "");
}

TEST_F(StarpuWithoutCuda, MisuseEndsTheJob) {
  EXPECT_EQ(starpu_cuda_get_local_stream(), nullptr);
  EXPECT_EQ(starpu_cublas_get_local_handle(), nullptr);
  EXPECT_MISUSE(starpu_cuda_get_device_properties(0), "worker 0 is not a CUDA worker");
  EXPECT_MISUSE(STARPU_CUDA_REPORT_ERROR(cudaErrorMemoryAllocation), "cuda_test.cpp.*out of memory");
  EXPECT_MISUSE(STARPU_CUBLAS_REPORT_ERROR(CUBLAS_STATUS_INVALID_VALUE), "cuBLAS failed.*status 7");
}

}  // namespace
}  // namespace orrery::testing
