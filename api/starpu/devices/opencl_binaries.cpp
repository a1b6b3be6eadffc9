// OpenCL programs that are compiled once, and kept in Orrery's home.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>

#include <orrery/error.hpp>
#include <orrery/temporary_path.hpp>

#include "devices/opencl_programs.hpp"
#include "runtime/instance.hpp"
#include "support/hash.hpp"

namespace fs = std::filesystem;
using namespace orrery::starpu;

namespace {

/// A binary suits only one model of device, under one driver.
fs::path file_for(const char* name, const OpenClAccelerator& device) {
  const auto& settings = session().settings();
  const auto home = std::ranges::find(settings, "ORRERY_HOME", &orrery::SettingInForce::name);
  if (home->value == "none") throw orrery::Error{"there is no folder for OpenCL binaries: set ORRERY_HOME"};
  const auto identity = orrery::core::Hash{}
                            .add(name)
                            .add(opencl::property<std::string>(device.device(), CL_DEVICE_NAME))
                            .add(opencl::property<std::string>(device.device(), CL_DRIVER_VERSION));
  return fs::path{home->value} / "opencl" /
         fmt::format("{}.{:016x}", fs::path{name}.filename().string(), identity.value());
}

/// It is built in a context of its own, since drivers differ on how they list the binaries of several
/// devices.
std::string binary_of(const OpenClSource& source, cl_device_id device) {
  const auto context =
      opencl::create("clCreateContext", clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  const OwnedProgram program = source.build_for(context.get(), device);
  std::string binary(opencl::query<std::size_t>(clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES),
                     '\0');
  char* start = binary.data();
  opencl::check(
      clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr),
      "clGetProgramInfo");
  return binary;
}

/// Other ranks may be writing or reading the same file.
void save(const fs::path& file, const std::string& binary) {
  fs::create_directories(file.parent_path());
  const orrery::detail::TemporaryPath draft{fmt::format("{}.{:x}", file.string(), std::random_device{}())};
  std::ofstream stream{draft.path(), std::ios::binary};
  stream << binary;
  stream.close();
  if (!stream) throw orrery::Error{fmt::format("cannot write {}", file.string())};
  fs::rename(draft.path(), file);
}

void compile(const OpenClSource& source, const char* name, const OpenClAccelerator& device) {
  save(file_for(name, device), binary_of(source, device.device()));
}

}  // namespace

int starpu_opencl_compile_opencl_from_file(const char* file, const char* options) {
  return for_each_opencl_device([&](const OpenClAccelerator& device) {
    compile(OpenClSource::from_file(file, options), file, device);
  });
}

int starpu_opencl_compile_opencl_from_string(const char* source, const char* name, const char* options) {
  return for_each_opencl_device([&](const OpenClAccelerator& device) {
    compile(OpenClSource::from_string(source, options), name, device);
  });
}

int starpu_opencl_load_binary_opencl(const char* name, starpu_opencl_program* program) {
  return load_program(*program, [&](const OpenClAccelerator& device) {
    const std::string binary = read_file(file_for(name, device));
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t bytes = binary.size();
    cl_device_id id = device.device();
    return built(opencl::create("clCreateProgramWithBinary", clCreateProgramWithBinary, device.context(), 1,
                                &id, &bytes, &start, nullptr),
                 id, "");
  });
}
