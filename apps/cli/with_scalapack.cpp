#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "commands.hpp"
#include "io/input_error.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread of this process reads the environment.

namespace orrery::cli {
namespace {

/// Adds to a list whose items are separated by colons.
void append_to_variable(const char* name, const std::string& item) {
  const char* former = std::getenv(name);
  setenv(name, (former != nullptr && *former != '\0' ? fmt::format("{}:{}", former, item) : item).c_str(), 1);
}

/// The folder of the libraries that this program runs with.
std::filesystem::path library_folder() {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(&linalg::describe_blas), &found);
  return std::filesystem::canonical(found.dli_fname).parent_path();
}

}  // namespace

void run_with_scalapack(char** words) {
  const std::filesystem::path folder = library_folder();
  if (folder.native().find_first_of(":;") != std::string::npos)
    throw io::InputError{
        fmt::format("nothing can be preloaded from {:?}: move Orrery to a path with no colon or semicolon",
                    folder.native())};
  // LD_PRELOAD is split at spaces too, but the search path is not.
  const bool has_space = folder.native().find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", folder);
  for (const char* file : {"liborrery_scalapack.so.1", "liborrery_scalapack_dlsym.so"}) {
    if (!exists(folder / file))
      throw io::InputError{fmt::format("there is no {}: build Orrery with MPI", (folder / file).native())};
    append_to_variable("LD_PRELOAD", has_space ? file : (folder / file).native());
  }
  setenv("ORRERY_SCALAPACK_TABLE", "1", 0);
  execvp(*words, words);
  throw io::InputError{fmt::format("cannot run {:?}: {}", *words, std::generic_category().message(errno))};
}

}  // namespace orrery::cli

// NOLINTEND(concurrency-mt-unsafe)
