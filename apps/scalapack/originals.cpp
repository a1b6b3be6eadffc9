#include "originals.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <string>
#include <vector>

#include "agreement.hpp"

namespace orrery::scalapack {
namespace {

const void* library_of(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fbase;
}

/// For a library that `dlopen` has kept out of the global scope, as Python does. It then stays loaded.
void* in_any_library(const char* symbol) {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<decltype(paths)*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  for (const std::string& path : paths) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* found = dlsym(library, symbol);
    if (found != nullptr && library_of(found) != library_of(reinterpret_cast<void*>(&in_any_library)))
      return found;
    dlclose(library);
  }
  return nullptr;
}

template <class Function>
Function* blacs(const char* name) {
  void* global = dlsym(RTLD_DEFAULT, name);
  return reinterpret_cast<Function*>(global != nullptr ? global : original(name));
}

}  // namespace

void* original(const char* symbol) {
  void* found = dlsym(RTLD_NEXT, symbol);
  if (found == nullptr) found = in_any_library(symbol);
  if (found == nullptr)
    end_job(fmt::format(
        "there is no {} to pass a call on to: the program must use ScaLAPACK as a shared library", symbol));
  return found;
}

std::optional<Seat> seat_in(int context) {
  static const auto grid_info = blacs<void(int, int*, int*, int*, int*)>("Cblacs_gridinfo");
  Seat seat{.context = context};
  grid_info(context, &seat.rows, &seat.cols, &seat.row, &seat.col);
  return seat.row < 0 ? std::nullopt : std::optional{seat};
}

MPI_Comm communicator_of(int context) {
  static const auto get = blacs<void(int, int, int*)>("Cblacs_get");
  static const auto to_communicator = blacs<MPI_Comm(int)>("Cblacs2sys_handle");
  constexpr int of_the_whole_grid = 10;
  int system_context = 0;
  get(context, of_the_whole_grid, &system_context);
  return to_communicator(system_context);
}

}  // namespace orrery::scalapack
