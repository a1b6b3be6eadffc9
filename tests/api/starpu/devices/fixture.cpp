#include "api/starpu/devices/fixture.hpp"

#include <starpu_cublas_v2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "support/pocl.hpp"

namespace orrery::testing {
namespace {

constexpr std::array kinds{
#ifdef STARPU_USE_CUDA
    STARPU_CUDA_WORKER,
#endif
#ifdef STARPU_USE_OPENCL
    STARPU_OPENCL_WORKER,
#endif
};

/// What the tests ask of each kind of device.
struct Operations {
  void (*start)();
  void (*stop)();
  void* (*stream)();
  void (*finish)();
  void (*scale)(const DeviceFloats&, float factor);
  void (*peek)(const DeviceFloats&, Floats&);
};

#ifdef STARPU_USE_CUDA
float* address_of(const DeviceFloats& floats) { return std::bit_cast<float*>(floats.buffer + floats.offset); }

constexpr Operations cuda{
    .start = starpu_cublas_init,
    .stop = starpu_cublas_shutdown,
    .stream = []() -> void* { return starpu_cuda_get_local_stream(); },
    .finish = [] { EXPECT_EQ(cudaStreamSynchronize(starpu_cuda_get_local_stream()), cudaSuccess); },
    .scale =
        [](const DeviceFloats& floats, float factor) {
          EXPECT_EQ(cublasSscal(starpu_cublas_get_local_handle(), static_cast<int>(floats.count), &factor,
                                address_of(floats), 1),
                    CUBLAS_STATUS_SUCCESS);
        },
    .peek =
        [](const DeviceFloats& floats, Floats& to) {
          EXPECT_EQ(
              cudaMemcpy(to.data(), address_of(floats), to.size() * sizeof(float), cudaMemcpyDeviceToHost),
              cudaSuccess);
        }};
#endif

#ifdef STARPU_USE_OPENCL
starpu_opencl_program program;
constexpr const char* program_source =
    "kernel void scale(global float* x, uint first, float factor) { x[first + get_global_id(0)] *= factor; }";

int local_device() { return starpu_worker_get_devid(starpu_worker_get_id()); }

void* local_queue() {
  cl_command_queue queue = nullptr;
  starpu_opencl_get_current_queue(&queue);
  return queue;
}

void scale_in_opencl(const DeviceFloats& floats, float factor) {
  cl_kernel kernel = nullptr;
  cl_command_queue queue = nullptr;
  ASSERT_EQ(starpu_opencl_load_kernel(&kernel, &queue, &program, "scale", local_device()), CL_SUCCESS);
  const auto first = static_cast<cl_uint>(floats.offset / sizeof(float));
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(starpu_opencl_set_kernel_args(&error, &kernel, sizeof floats.buffer, &floats.buffer, sizeof first,
                                          &first, sizeof factor, &factor, 0),
            3);
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &floats.count, nullptr, 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(starpu_opencl_release_kernel(kernel), CL_SUCCESS);
}

void peek_in_opencl(const DeviceFloats& floats, Floats& to) {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  starpu_opencl_get_current_context(&context);
  starpu_opencl_get_device(local_device(), &device);
  cl_command_queue other = clCreateCommandQueue(context, device, 0, nullptr);
  EXPECT_EQ(clEnqueueReadBuffer(other, std::bit_cast<cl_mem>(floats.buffer), CL_TRUE, floats.offset,
                                to.size() * sizeof(float), to.data(), 0, nullptr, nullptr),
            CL_SUCCESS);
  clReleaseCommandQueue(other);
}

constexpr Operations opencl{
    .start = [] { ASSERT_EQ(starpu_opencl_load_opencl_from_string(program_source, &program, nullptr), 0); },
    .stop = [] { starpu_opencl_unload_opencl(&program); },
    .stream = local_queue,
    .finish = [] { EXPECT_EQ(clFinish(static_cast<cl_command_queue>(local_queue())), CL_SUCCESS); },
    .scale = scale_in_opencl,
    .peek = peek_in_opencl};
#endif

const Operations* in_use = nullptr;

void stop() {
  if (in_use == nullptr) return;
  while (starpu_is_initialized() != 0) starpu_shutdown();
  std::exchange(in_use, nullptr)->stop();
}

}  // namespace

Floats ramp(std::size_t count, float factor) {
  Floats values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i + 1) * factor;
  return values;
}

starpu_data_handle_t register_vector(Floats& values) {
  starpu_data_handle_t handle = nullptr;
  starpu_vector_data_register(&handle, STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(values.data()),
                              values.size(), sizeof(float));
  return handle;
}

DeviceFloats DeviceFloats::of_vector(void* interface) {
  return {STARPU_VECTOR_GET_DEV_HANDLE(interface), STARPU_VECTOR_GET_OFFSET(interface),
          STARPU_VECTOR_GET_NX(interface)};
}

void DeviceFloats::scale(float factor) const { in_use->scale(*this, factor); }

Floats DeviceFloats::peek() const {
  Floats values(count);
  in_use->peek(*this, values);
  return values;
}

void* local_stream() { return in_use->stream(); }
void finish_local_stream() { in_use->finish(); }
void double_vector(void** buffers, void* /*argument*/) { DeviceFloats::of_vector(buffers[0]).scale(2); }

StarpuDeviceFixture::~StarpuDeviceFixture() { stop(); }

void StarpuDeviceFixture::start(starpu_worker_archtype kind) {
  conf.ncpus = 1;
#ifdef STARPU_USE_CUDA
  if (kind == STARPU_CUDA_WORKER) {
    conf.ncuda = -1;
    in_use = &cuda;
  }
#endif
#ifdef STARPU_USE_OPENCL
  if (kind == STARPU_OPENCL_WORKER) {
    if (!tests_opencl_on_gpu()) {
      if (!std::filesystem::exists(pocl_driver)) GTEST_SKIP() << "PoCL is not installed";
      show_only_pocl(TEST_POCL_CACHE);
      set_variable("STARPU_OPENCL_ON_CPUS", "1");
    }
    conf.nopencl = tests_opencl_on_gpu() ? 1 : 2;
    in_use = &opencl;
  }
#endif
  // NVIDIA's OpenCL loader cuts this list short in place, and the process of a death test needs all of it.
  const char* listed = std::getenv("OCL_ICD_FILENAMES");
  const std::string drivers = listed != nullptr ? listed : "";
  ASSERT_EQ(starpu_init(&conf), 0);
  if (listed != nullptr) setenv("OCL_ICD_FILENAMES", drivers.c_str(), 1);
  workers.resize(starpu_worker_get_count_by_type(kind));
  if (workers.empty() && kind == STARPU_CUDA_WORKER) GTEST_SKIP() << "no CUDA device";
  ASSERT_FALSE(workers.empty());
  starpu_worker_get_ids_by_type(kind, workers.data(), workers.size());
  nodes.resize(workers.size());
  std::ranges::transform(workers, nodes.begin(), starpu_worker_get_memory_node);
  in_use->start();
}

starpu_codelet StarpuDeviceFixture::on_device(starpu_cpu_func_t kernel,
                                              std::initializer_list<starpu_data_access_mode> modes,
                                              bool is_asynchronous) {
  starpu_codelet codelet{};
  codelet.cuda_funcs[0] = codelet.opencl_funcs[0] = kernel;
  codelet.cuda_flags[0] = is_asynchronous ? STARPU_CUDA_ASYNC : 0;
  codelet.opencl_flags[0] = is_asynchronous ? STARPU_OPENCL_ASYNC : 0;
  codelet.nbuffers = static_cast<int>(modes.size());
  std::ranges::copy(modes, codelet.modes);
  return codelet;
}

void StarpuDevice::restart_with(const std::string& name, const std::string& value) {
  stop();
  set_variable(name, value);
  start(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Kinds, StarpuDevice, ::testing::ValuesIn(kinds), [](const auto& kind) {
  return kind.param == STARPU_CUDA_WORKER ? "Cuda" : "OpenCl";
});

}  // namespace orrery::testing
