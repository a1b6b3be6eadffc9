#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "devices/opencl_accelerator.hpp"

/// The steps from a file to a program. They throw Error.
namespace orrery::starpu {

using OwnedProgram = opencl::Owned<cl_program>;

std::string read_file(const std::filesystem::path& file);

struct OpenClSource {
  /// Looks in the current folder, and then in `STARPU_OPENCL_PROGRAM_DIR`. The file's folder is searched for
  /// what it includes.
  static OpenClSource from_file(const char* name, const char* options);
  static OpenClSource from_string(const char* text, const char* options);

  OwnedProgram build_for(cl_context context, cl_device_id device) const;

  std::string text;
  std::string options;
};

OwnedProgram built(OwnedProgram program, cl_device_id device, const std::string& options);

/// These return StarPU's status, and print the reason for a failure.
int for_each_opencl_device(const std::function<void(const OpenClAccelerator&)>& step) noexcept;
int load_program(starpu_opencl_program& program,
                 const std::function<OwnedProgram(const OpenClAccelerator&)>& make) noexcept;

}  // namespace orrery::starpu
