#include "devices/opencl_programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <utility>

#include <orrery/error.hpp>

#include "runtime/base.hpp"
#include "support/messages.hpp"

namespace fs = std::filesystem;

namespace orrery::starpu {
namespace {

/// Empty if there is no such file.
fs::path locate(const char* name) {
  std::error_code ignored;
  if (fs::is_regular_file(name, ignored)) return name;
  const char* folder = std::getenv("STARPU_OPENCL_PROGRAM_DIR");  // NOLINT(concurrency-mt-unsafe)
  if (folder != nullptr && fs::is_regular_file(fs::path{folder} / name, ignored))
    return fs::path{folder} / name;
  return {};
}

}  // namespace

std::string read_file(const fs::path& file) {
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw Error{fmt::format("cannot read {}", file.string())};
  return {std::istreambuf_iterator{stream}, {}};
}

OpenClSource OpenClSource::from_string(const char* text, const char* options) {
  return {text, options != nullptr ? options : ""};
}

OpenClSource OpenClSource::from_file(const char* name, const char* options) {
  const fs::path file = locate(name);
  if (file.empty()) {
    throw Error{fmt::format(
        "the OpenCL source {} is neither in the current folder nor in STARPU_OPENCL_PROGRAM_DIR", name)};
  }
  OpenClSource source = from_string(read_file(file).c_str(), options);
  // Compilers do not agree on how to quote a path.
  if (const std::string folder = fs::absolute(file).parent_path(); folder.find(' ') == std::string::npos)
    source.options += " -I " + folder;
  return source;
}

OwnedProgram OpenClSource::build_for(cl_context context, cl_device_id device) const {
  const char* start = text.c_str();
  return built(
      opencl::create("clCreateProgramWithSource", clCreateProgramWithSource, context, 1, &start, nullptr),
      device, options);
}

OwnedProgram built(OwnedProgram program, cl_device_id device, const std::string& options) {
  const std::string failure = opencl::build_program(program.get(), device, options);
  if (failure.empty()) return program;
  throw Error{fmt::format("an OpenCL program does not build for {}: {}",
                          opencl::property<std::string>(device, CL_DEVICE_NAME), failure)};
}

int for_each_opencl_device(const std::function<void(const OpenClAccelerator&)>& step) noexcept {
  return guarded([&] {
    try {
      for (const OpenClAccelerator* device : accelerators_of<OpenClAccelerator>()) step(*device);
    } catch (const std::exception& error) {
      core::warn(error.what());
      return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
  });
}

int load_program(starpu_opencl_program& program,
                 const std::function<OwnedProgram(const OpenClAccelerator&)>& make) noexcept {
  program = {};
  const int status = for_each_opencl_device(
      [&](const OpenClAccelerator& device) { program.programs[device.id()] = make(device).release(); });
  if (status != EXIT_SUCCESS) starpu_opencl_unload_opencl(&program);
  return status;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_opencl_load_opencl_from_file(const char* file, starpu_opencl_program* program,
                                        const char* options) {
  return load_program(*program, [&](const OpenClAccelerator& device) {
    return OpenClSource::from_file(file, options).build_for(device.context(), device.device());
  });
}

int starpu_opencl_load_opencl_from_string(const char* source, starpu_opencl_program* program,
                                          const char* options) {
  return load_program(*program, [&](const OpenClAccelerator& device) {
    return OpenClSource::from_string(source, options).build_for(device.context(), device.device());
  });
}

int starpu_opencl_unload_opencl(starpu_opencl_program* program) {
  for (cl_program& each : program->programs) {
    if (each != nullptr) clReleaseProgram(std::exchange(each, nullptr));
  }
  return EXIT_SUCCESS;
}

void starpu_opencl_load_program_source_malloc(const char* file, char** found_file, char** found_folder,
                                              char** source) {
  guarded([&] {
    const fs::path found = locate(file);
    *found_file = strdup(found.c_str());
    *found_folder = strdup(found.parent_path().c_str());
    *source = strdup(found.empty() ? "" : read_file(found).c_str());
  });
}

void starpu_opencl_load_program_source(const char* file, char* found_file, char* found_folder, char* source) {
  const auto give = [](const std::string& text, char* to) { std::copy_n(text.c_str(), text.size() + 1, to); };
  guarded([&] {
    const fs::path found = locate(file);
    give(found, found_file);
    give(found.parent_path(), found_folder);
    give(found.empty() ? "" : read_file(found), source);
  });
}
