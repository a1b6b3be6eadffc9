#include <array>
#include <bit>
#include <cerrno>
#include <fstream>

#include "api/starpu/devices/fixture.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* fill_source = "kernel void fill(global int* x) { x[0] = VALUE; }";

class StarpuOpenCl : public StarpuDeviceFixture {
 protected:
  void SetUp() override { start(STARPU_OPENCL_WORKER); }
  ~StarpuOpenCl() override { starpu_opencl_unload_opencl(&program); }

  /// What the program's kernel writes, on each device.
  std::vector<int> filled() {
    std::vector<int> values(workers.size());
    for (int device = 0; device < std::ssize(workers); ++device) {
      cl_mem buffer = nullptr;
      cl_kernel kernel = nullptr;
      cl_command_queue queue = nullptr;
      const std::size_t one = 1;
      EXPECT_EQ(starpu_opencl_allocate_memory(device, &buffer, sizeof(int), CL_MEM_READ_WRITE), CL_SUCCESS);
      EXPECT_EQ(starpu_opencl_load_kernel(&kernel, &queue, &program, "fill", device), CL_SUCCESS);
      clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&buffer));
      clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(int), &values[device], 0, nullptr, nullptr);
      starpu_opencl_release_kernel(kernel);
      clReleaseMemObject(buffer);
    }
    return values;
  }

  void write_sources() {
    set_variable("STARPU_OPENCL_PROGRAM_DIR", home.path());
    std::filesystem::create_directory(home.path() / "kernels");
    std::ofstream{home.path() / "kernels/value.h"} << "#define VALUE (40 + MORE)\n";
    std::ofstream{home.path() / "kernels/fill.cl"} << "#include \"value.h\"\n" << fill_source;
  }

  starpu_opencl_program program{};
};

TEST_F(StarpuOpenCl, AFileIsBuiltWithItsOptionsAndWhatItIncludes) {
  write_sources();
  ASSERT_EQ(starpu_opencl_load_opencl_from_file("kernels/fill.cl", &program, "-DMORE=2"), 0);
  EXPECT_THAT(filled(), ::testing::Each(42));
}

TEST_F(StarpuOpenCl, BinariesAreKeptByName) {
  write_sources();
  ASSERT_EQ(starpu_opencl_compile_opencl_from_file("kernels/fill.cl", "-DMORE=3"), 0);
  ASSERT_EQ(starpu_opencl_compile_opencl_from_string(fill_source, "fill.cl", "-DVALUE=7"), 0);
  std::filesystem::remove_all(home.path() / "kernels");
  ASSERT_EQ(starpu_opencl_load_binary_opencl("kernels/fill.cl", &program), 0);
  EXPECT_THAT(filled(), ::testing::Each(43));
  starpu_opencl_unload_opencl(&program);
  ASSERT_EQ(starpu_opencl_load_binary_opencl("fill.cl", &program), 0);
  EXPECT_THAT(filled(), ::testing::Each(7));
}

TEST_F(StarpuOpenCl, ASourceIsFoundAndRead) {
  write_sources();
  std::array<char*, 3> texts{};
  auto& [file, folder, source] = texts;
  starpu_opencl_load_program_source_malloc("kernels/value.h", &file, &folder, &source);
  EXPECT_EQ(file, home.path() / "kernels/value.h");
  EXPECT_EQ(folder, home.path() / "kernels");
  EXPECT_STREQ(source, "#define VALUE (40 + MORE)\n");
  starpu_opencl_load_program_source("absent.cl", file, folder, source);
  for (char* text : texts) {
    EXPECT_STREQ(text, "");
    std::free(text);
  }
}

TEST_F(StarpuOpenCl, FailuresToLoadAreExplained) {
  const auto message_of = [](auto load) {
    ::testing::internal::CaptureStderr();
    EXPECT_NE(load(), 0);
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_THAT(
      message_of([&] { return starpu_opencl_load_opencl_from_string(fill_source, &program, nullptr); }),
      AllOf(HasSubstr("orrery: an OpenCL program does not build"), HasSubstr("VALUE")));
  EXPECT_THAT(message_of([&] { return starpu_opencl_load_opencl_from_file("absent.cl", &program, nullptr); }),
              HasSubstr("absent.cl"));
  EXPECT_THAT(message_of([&] { return starpu_opencl_load_binary_opencl("never", &program); }),
              HasSubstr("never"));
  cl_kernel kernel = nullptr;
  cl_command_queue queue = nullptr;
  EXPECT_EQ(starpu_opencl_load_kernel(&kernel, &queue, &program, "fill", 0), CL_INVALID_PROGRAM);
}

TEST_F(StarpuOpenCl, SettingArgumentsStopsAtTheFirstBadOne) {
  ASSERT_EQ(starpu_opencl_load_opencl_from_string(fill_source, &program, "-DVALUE=1"), 0);
  cl_kernel kernel = nullptr;
  cl_command_queue queue = nullptr;
  EXPECT_EQ(starpu_opencl_load_kernel(&kernel, &queue, &program, "other", 0), CL_INVALID_KERNEL_NAME);
  ASSERT_EQ(starpu_opencl_load_kernel(&kernel, &queue, &program, "fill", 0), CL_SUCCESS);
  cl_mem none = nullptr;
  cl_int error = CL_SUCCESS;
  EXPECT_EQ(starpu_opencl_set_kernel_args(&error, &kernel, sizeof(cl_mem), &none, sizeof error, &error, 0),
            1);
  EXPECT_STREQ(starpu_opencl_error_string(error), "CL_INVALID_ARG_INDEX");
  starpu_opencl_release_kernel(kernel);
}

TEST_F(StarpuOpenCl, CopiesEndAtOnceOrGiveAnEvent) {
  constexpr std::size_t bytes = 8 * sizeof(float);
  constexpr std::size_t half = bytes / 2;
  Floats values = ramp(8);
  Floats back(4);
  cl_mem first = nullptr;
  cl_mem second = nullptr;
  const int last = static_cast<int>(workers.size()) - 1;
  ASSERT_EQ(starpu_opencl_allocate_memory(0, &first, bytes, CL_MEM_READ_WRITE), CL_SUCCESS);
  ASSERT_EQ(starpu_opencl_allocate_memory(last, &second, bytes, CL_MEM_READ_WRITE), CL_SUCCESS);
  int result = 1;
  cl_event event = nullptr;
  EXPECT_EQ(starpu_opencl_copy_ram_to_opencl(values.data(), 0, first, nodes[0], bytes, 0, &event, &result),
            CL_SUCCESS);
  EXPECT_EQ(result, -EAGAIN);
  EXPECT_EQ(clWaitForEvents(1, &event), CL_SUCCESS);
  clReleaseEvent(event);
  EXPECT_EQ(starpu_opencl_copy_opencl_to_opencl(first, nodes[0], half, second, nodes[last], 0, half, nullptr,
                                                &result),
            CL_SUCCESS);
  EXPECT_EQ(result, 0);
  EXPECT_EQ(
      starpu_opencl_copy_async_sync(std::bit_cast<std::uintptr_t>(values.data()), sizeof(float), 0,
                                    std::bit_cast<std::uintptr_t>(second), half, nodes[last], half, nullptr),
      0);
  EXPECT_EQ(
      starpu_opencl_copy_opencl_to_ram(second, nodes[last], back.data(), 0, half, half / 2, nullptr, nullptr),
      CL_SUCCESS);
  EXPECT_EQ(back, (Floats{7, 8, 2, 3}));
  EXPECT_EQ(
      starpu_opencl_copy_opencl_to_ram(second, nodes[last], back.data(), 0, half, bytes, nullptr, nullptr),
      CL_INVALID_VALUE);
  clReleaseMemObject(first);
  clReleaseMemObject(second);
}

using StarpuOpenClMisuse = StarpuTest;

TEST_F(StarpuOpenClMisuse, EndsTheJob) {
  cl_command_queue queue = nullptr;
  EXPECT_MISUSE(starpu_opencl_get_queue(0, &queue), "no OpenCL device 0");
  EXPECT_MISUSE(starpu_opencl_get_current_queue(&queue), "only an OpenCL worker");
  EXPECT_MISUSE(STARPU_OPENCL_REPORT_ERROR_WITH_MSG("sorting", CL_OUT_OF_RESOURCES),
                "opencl_test.cpp.*sorting: CL_OUT_OF_RESOURCES");
}

}  // namespace
}  // namespace orrery::testing
