#include "opencl/programs.hpp"

#include <fmt/format.h>

#include <orrery/error.hpp>

namespace orrery::devices::opencl {
namespace {

detail::BuiltKernel make_kernel(cl_program program, std::string_view name) {
  detail::BuiltKernel kernel{.name = std::string{name}};
  kernel.handle.reset(clCreateKernel(program, kernel.name.c_str(), nullptr));
  if (!kernel.handle) {
    throw Error{fmt::format("the OpenCL source has no kernel '{}', only: {}", name,
                            query<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES))};
  }
  const auto count = query<cl_uint>(clGetKernelInfo, kernel.handle.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint parameter = 0; parameter < count; ++parameter) {
    kernel.parameters.push_back(query<cl_kernel_arg_address_qualifier>(
        clGetKernelArgInfo, kernel.handle.get(), parameter, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
  }
  return kernel;
}

}  // namespace

Programs::Program Programs::build(std::string_view source, std::string_view options) const {
  const std::string text{source};
  const char* start = text.c_str();
  Program program{
      create("clCreateProgramWithSource", clCreateProgramWithSource, context_, 1, &start, nullptr)};
  program.failure =
      build_program(program.handle.get(), device_, fmt::format("-cl-kernel-arg-info {}", options));
  return program;
}

const detail::BuiltKernel& Programs::kernel(std::string_view source, std::string_view name,
                                            std::string_view options) {
  const std::tuple key{options, source};
  auto entry = programs_.find(key);
  if (entry == programs_.end()) entry = programs_.emplace(key, build(source, options)).first;
  Program& program = entry->second;
  if (!program.failure.empty()) {
    throw Error{fmt::format("the OpenCL kernel '{}' does not build for {}: {}", name,
                            property<std::string>(device_, CL_DEVICE_NAME), program.failure)};
  }
  if (const auto found = program.kernels.find(name); found != program.kernels.end()) return found->second;
  return program.kernels.emplace(name, make_kernel(program.handle.get(), name)).first->second;
}

}  // namespace orrery::devices::opencl
